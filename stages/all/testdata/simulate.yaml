version: 1
name: simulate
steps:
  subject: {stage: simulate, kind: trajectories, subjects: 300, visits: 5}
