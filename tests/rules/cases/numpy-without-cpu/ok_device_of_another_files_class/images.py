"""Nothing here puts the cameras on a GPU."""

from cameras import Cameras


def focal(cameras: Cameras):
    return cameras.scaled().numpy()
