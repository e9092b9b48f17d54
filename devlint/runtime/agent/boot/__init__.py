"""Put on PYTHONPATH, so that every interpreter a script starts loads the agent."""
