version: 1
params: {max_components: 3}
steps:
  visits: {stage: read, path: visits.csv}
  fits: {stage: gmm, data: visits, sweep: {components: 2..$(params.max_components)}}
