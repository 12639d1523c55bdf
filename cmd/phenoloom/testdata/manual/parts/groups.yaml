regions: {stage: communities, graph: shape}
tree: {stage: mst, graph: shape, data: visits, time: day, communities: regions}
groups: {stage: jaccard-assign, trajectories: tree, until: 730}
