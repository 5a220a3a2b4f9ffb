"""What drives the ionosphere: Kp and F10.7, the sun, the moon and the magnetic field."""
