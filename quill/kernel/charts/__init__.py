"""From what the code draws to readable PNG files. Only this package imports matplotlib."""
