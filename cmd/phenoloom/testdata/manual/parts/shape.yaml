lenses: {stage: lens, data: scaled, metric: cosine, functions: [svd1, linf-centrality]}
shape: {stage: mapper, data: scaled, lens: lenses, metric: cosine, intervals: 9, overlap: 0.6, bins: 8}
