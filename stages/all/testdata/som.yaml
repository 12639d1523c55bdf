version: 1
name: som
steps:
  cohort: {stage: simulate, kind: trajectories, subjects: 90}
  subject: {stage: som, data: cohort, columns: [X, Y], time: time, until: 9, describe: [state], epochs: 10}
