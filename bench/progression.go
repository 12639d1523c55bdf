package main

import (
	"errors"
	"path/filepath"

	"github.com/phenoloom/phenoloom/internal/partition"
)

// buildAlignCases returns the paper's cohort against NumPy, and ten times as many subjects without a peer.
func buildAlignCases() []benchmarkCase {
	return []benchmarkCase{
		{
			name: "align", study: "align", inputs: []string{"series-10k"},
			job: peerJob{&python, "align"}, targetSpeedup: 15,
			quality: "adjusted Rand index", score: newRecoveryScorer("fit/clusters.csv", "series-10k.csv"),
		},
		{
			name: "align-100k", study: "align-100k", inputs: []string{"series-100k"},
			quality: "adjusted Rand index", score: newRecoveryScorer("fit/clusters.csv", "series-100k.csv"),
		},
	}
}

// newRecoveryScorer scores the fitted clusters by their adjusted Rand index with the true clusters of the input.
func newRecoveryScorer(clustersFile, inputFile string) scorer {
	return func(results, inputs string) (float64, error) {
		fit, err1 := readTable(filepath.Join(results, clustersFile))
		input, err2 := readTable(filepath.Join(inputs, inputFile))
		if err := errors.Join(err1, err2); err != nil {
			return 0, err
		}
		truth := map[float64]float64{}
		for i, id := range input.columns["id"] {
			truth[id] = input.columns["truth"][i]
		}
		var trueLabels, fittedLabels []int32
		for i, id := range fit.columns["id"] {
			trueLabels, fittedLabels = append(trueLabels, int32(truth[id])), append(fittedLabels, int32(fit.columns["cluster"][i]))
		}
		return partition.AdjustedRand(trueLabels, fittedLabels), nil
	}
}
