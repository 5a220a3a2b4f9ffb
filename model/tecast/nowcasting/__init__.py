"""Real-time maps -> innovations -> an analysis -> an update, with weights from the days before."""
