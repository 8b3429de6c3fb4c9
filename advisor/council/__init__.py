"""The council behind `claude-consultants`: a planner, researchers, critics and a synthesizer."""
