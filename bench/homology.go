package main

import (
	"math"
	"path/filepath"
	"slices"
)

// buildRipsCases returns two cases for each point cloud: against gudhi and against Ripser.
func buildRipsCases() (cases []benchmarkCase) {
	for _, cloud := range []string{"sphere-400", "sphere-3k", "torus-2k", "blobs-2k", "cube-300", "scores-2k"} {
		r := benchmarkCase{
			name: "rips-" + cloud, study: "rips-" + cloud, inputs: []string{cloud},
			job: peerJob{&python, "gudhi-" + cloud}, targetSpeedup: 3,
			quality: "persistence", score: newPersistenceScorer("holes/bars.csv"),
		}
		cases = append(cases, r)
		r.name, r.job.name = r.name+"-ripser", "ripser-"+cloud
		cases = append(cases, r)
	}
	return cases
}

// newPersistenceScorer scores a barcode by the total length of the finite bars in its highest dimension.
func newPersistenceScorer(file string) scorer {
	return func(results, _ string) (total float64, err error) {
		t, err := readTable(filepath.Join(results, file))
		if err != nil {
			return 0, err
		}
		highest := slices.Max(t.columns["dimension"])
		for i, death := range t.columns["death"] {
			if t.columns["dimension"][i] == highest && !math.IsInf(death, 1) {
				total += death - t.columns["birth"][i]
			}
		}
		return total, nil
	}
}
