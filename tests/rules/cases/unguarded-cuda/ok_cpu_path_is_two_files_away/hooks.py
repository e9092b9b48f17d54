from streams import side_stream


def hooks(wanted):
    return side_stream() if wanted else None
