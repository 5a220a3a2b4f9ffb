"""Where maps and indices come from: CDDIS, AIUB, mirrors, folders and the simulator."""
