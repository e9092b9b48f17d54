def best():
    return "cpu"
