"""The `tecast` command: a module for each command or small group, imported when it is run."""
