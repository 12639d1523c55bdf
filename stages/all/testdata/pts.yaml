version: 1
name: pts
steps:
  cohort: {stage: simulate, kind: trajectories, subjects: 60}
  subject: {stage: pts, data: cohort, columns: [X, Y], start: time == 0, end: time == 14, resamples: 60}
