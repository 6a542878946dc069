"""Run a trial list in jsPsych, oTree and PsychoPy, and read their exports back."""
