"""What drives the ionosphere: Kp and F10.7, the sun and the magnetic field."""
