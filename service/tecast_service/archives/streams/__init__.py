"""Where real-time maps come from: NOAA's GloTEC, IONEX by URL, a folder, or the simulator."""
