"""The map dataset, its file formats, and TEC at places and along rays."""
