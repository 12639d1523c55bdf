package main

import "fmt"

// buildPipelineCases returns cases for each pipeline with its default sweep: at a tenth of its paper's size,
// at that size with a cold and a warm cache, and at ten times the size.
func buildPipelineCases() (cases []benchmarkCase) {
	for _, p := range []struct {
		name, input  string
		size         int
		step, metric string
	}{
		{"trajectories", "followed", 13_623, "found.shape", "nodes"},
		{"subgroups", "", 6099, "found.evidence", "group_count"},
		{"progression", "", 27_985, "found.evidence", "group_count"},
		{"pathways", "", 1545, "found.patterns", "kept"},
	} {
		addCase := func(suffix string, size int, warmCache bool) {
			r := benchmarkCase{
				name: p.name + suffix, study: p.name, paramOverride: fmt.Sprint("size=", size), warmCache: warmCache,
				quality: p.metric, score: newMetricScorer(p.step, p.metric),
			}
			if p.input != "" {
				r.inputs = []string{fmt.Sprint(p.input, "-", size)}
			}
			cases = append(cases, r)
		}
		addCase("-tenth", p.size/10, false)
		addCase("", p.size, false)
		addCase("-again", p.size, true)
		addCase("-tenfold", p.size*10, false)
	}
	return cases
}
