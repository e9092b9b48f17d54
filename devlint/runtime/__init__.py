"""Runs programs and watches which GPUs they touch. Unlike linting, this executes user code."""
