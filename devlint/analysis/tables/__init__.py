"""What devlint knows of torch, of frameworks and of naming habits. Data only."""
