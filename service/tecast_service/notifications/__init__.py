"""Word of a new run, a late one, a failing source or a disturbance, sent through Apprise."""
