camera:
  device: /dev/video0
