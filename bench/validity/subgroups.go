package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/phenoloom/phenoloom/internal/evidence"
	"github.com/phenoloom/phenoloom/internal/kmeans"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
	"github.com/phenoloom/phenoloom/internal/partition"
	"github.com/phenoloom/phenoloom/stages/data"
)

var subgroupsStudy = study{
	name:     "subgroups",
	families: listSubgroupFamilies(),
	methods:  []method{{"evidence", runEvidence}, {"k-means", runKMeans}, {"mclust", runMclust}, {"published", runPublishedSubgroups}},
}

// runEvidence runs the algorithm of the evidence stage with its defaults, but without resamples, which affect no label.
func runEvidence(c cohort, random *num.Rand) (groupCount int, labels []int32, err error) {
	var features evidence.Data
	for _, column := range c.columns {
		if column.Kind == data.Number {
			features.Continuous = append(features.Continuous, column.Values)
		} else {
			features.Categorical, features.LevelCounts = append(features.Categorical, column.AsCategory().Codes), append(features.LevelCounts, 2)
		}
	}
	result, err := evidence.Assess(parallel.Workers{}, features, evidence.Options{MinSize: 10, StratumCount: 3}, random)
	if err != nil {
		return 0, nil, err
	}
	return result.GroupCount, result.Labels, nil
}

// standardizeForPeers returns z-scores with the mean for a missing value, after the log transform that the
// published method applies to positive features with a skewness above 1.
func standardizeForPeers(c cohort) (columns []*data.Column) {
	standardize := func(values []float64) (skewness float64) {
		observed := slices.DeleteFunc(slices.Clone(values), math.IsNaN)
		mean, sd := num.Mean(observed), math.Sqrt(num.Variance(observed))
		for i, x := range values {
			if values[i] = (x - mean) / sd; math.IsNaN(x) {
				values[i] = 0
			}
			skewness += values[i] * values[i] * values[i] / float64(len(observed))
		}
		return skewness
	}
	for _, column := range c.columns {
		values := slices.Clone(column.Values)
		if standardize(values) > 1 && !slices.ContainsFunc(column.Values, func(x float64) bool { return x <= 0 }) {
			for i, x := range column.Values {
				values[i] = num.Log(x)
			}
			standardize(values)
		}
		columns = append(columns, data.Numbers(column.Name, values))
	}
	return columns
}

// runKMeans is given the true number of groups, so only its ARI is informative.
func runKMeans(c cohort, random *num.Rand) (groupCount int, labels []int32, err error) {
	x := num.NewMatrix(len(c.truth), len(c.columns))
	for j, column := range standardizeForPeers(c) {
		for i, value := range column.Values {
			x.Set(i, j, value)
		}
	}
	groupCount = partition.CountGroups(c.truth)
	result, err := kmeans.Fit(parallel.Workers{}, x, groupCount, 10, random)
	if err != nil {
		return 0, nil, err
	}
	return groupCount, result.Labels, nil
}

func runMclust(c cohort, _ *num.Rand) (groupCount int, labels []int32, err error) {
	const script = `suppressMessages(library(mclust))
set.seed(1)
fit <- Mclust(read.csv("data.csv"), G = 1:6, modelNames = c("EII", "EEI", "EEE", "VVI", "VVV"), verbose = FALSE)
write.csv(data.frame(cluster = fit$classification), "labels.csv")
`
	return runProgram(standardizeForPeers(c), "mclust.R", script, "labels.csv", *rscriptPath, "mclust.R")
}

// runPublishedSubgroups adds the outcome that the method requires: its risk increases with the group and the first feature.
func runPublishedSubgroups(c cohort, random *num.Rand) (groupCount int, labels []int32, err error) {
	const script = `version: 1
steps:
  data: {stage: read, path: data.csv, outcomes: [died]}
  found: {use: subgroups, method: published, training: data, features: [%s], event: died, survey: false}
`
	var names []string
	for _, column := range c.columns {
		names = append(names, column.Name)
	}
	died := make([]bool, len(c.truth))
	for i, z := range standardizeForPeers(c)[0].Values {
		died[i] = random.Normal() < -1+float64(c.truth[i])/2+z/4
	}
	return runProgram(append(slices.Clone(c.columns), data.Booleans("died", died)), "study.yaml", fmt.Sprintf(script, strings.Join(names, ", ")),
		"results/found/groups.csv", *phenoloomPath, "run", "study.yaml")
}
