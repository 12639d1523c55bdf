package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/phenoloom/phenoloom/internal/course"
	"github.com/phenoloom/phenoloom/internal/growth"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
	"github.com/phenoloom/phenoloom/stages/data"
)

// The cohorts of these studies have one row per visit, with the columns id, years and the features.
// The peers get each subject's slopes, and the baselines too for progression, whose groups may differ in level.
var (
	trajectoriesStudy = study{"trajectories", listTrajectoryFamilies(), []method{
		{"evidence", onCourses(runEvidence, true)}, {"k-means", onCourses(runKMeans, false)}, {"mclust", onCourses(runMclust, false)},
		{"published", newPublishedRunner("trajectories, visits: data", "phenotype")},
	}}
	progressionStudy = study{"progression", listProgressionFamilies(), []method{
		{"evidence", runGrowth}, {"k-means", onCourses(runKMeans, true)}, {"mclust", onCourses(runMclust, true)},
		{"published", newPublishedRunner("progression, measurements: data, patients: data, unit: year, min_years: 1, criteria: 1", "cluster")},
	}}
)

// buildFamily returns the family with the given visit schedule. Only the subjects with three visits are scored.
func (d seriesDesign) buildFamily(suffix string, subjectCount int, drawSchedule func(*num.Rand) []float64) family {
	return family{d.name + suffix, len(d.proportions), func(r *num.Rand) cohort {
		c := cohort{columns: []*data.Column{data.Numbers("id", nil), data.Numbers("years", nil)}}
		for subject := range subjectCount {
			group, schedule := r.SampleWeighted(d.proportions), drawSchedule(r)
			drawValues := d.drawCourse(r, group)
			for _, years := range schedule {
				for j, value := range append([]float64{float64(subject), years}, drawValues(years)...) {
					if j == len(c.columns) {
						c.columns = append(c.columns, data.Numbers(fmt.Sprint("x", j-1), nil))
					}
					c.columns[j].Values = append(c.columns[j].Values, value)
				}
			}
			if len(schedule) < 3 {
				group = -1
			}
			c.truth = append(c.truth, int32(group))
		}
		return c
	}}
}

func collectTracks(c cohort, times, values []float64) (tracks []growth.Track) {
	rows := make([][]int32, len(c.truth))
	for row, subject := range c.columns[0].Values {
		rows[int(subject)] = append(rows[int(subject)], int32(row))
	}
	for _, subjectRows := range rows {
		tracks = append(tracks, course.CollectTrack(subjectRows, times, values))
	}
	return tracks
}

// onCourses returns a method that applies run to the columns that the course stage outputs, or only to the changes.
func onCourses(run func(cohort, *num.Rand) (int, []int32, error), hasBaselines bool) func(cohort, *num.Rand) (int, []int32, error) {
	return func(c cohort, random *num.Rand) (int, []int32, error) {
		courses := cohort{truth: c.truth}
		for _, feature := range c.columns[2:] {
			columns := summarizeFeature(feature, collectTracks(c, c.columns[1].Values, feature.Values))
			if !hasBaselines {
				columns = columns[1:]
			}
			courses.columns = append(courses.columns, columns...)
		}
		return run(courses, random)
	}
}

// summarizeFeature returns the baseline and change of a continuous feature, or of a complete binary one.
func summarizeFeature(feature *data.Column, tracks []growth.Track) []*data.Column {
	isBinary := !slices.ContainsFunc(feature.Values, func(x float64) bool { return x != 0 && x != 1 })
	baselines, changes := data.Numbers(feature.Name+"_baseline", nil), data.Numbers(feature.Name+"_change", nil)
	model := course.Fit(tracks, 1)
	for _, track := range tracks {
		baseline, change := model.Summarize(track)
		if last := len(track.Values) - 1; isBinary {
			if baseline, baselines.Kind, changes.Kind = track.Values[0], data.Boolean, data.Boolean; last > 0 {
				change = math.Abs(track.Values[last] - baseline)
			}
		}
		baselines.Values, changes.Values = append(baselines.Values, baseline), append(changes.Values, change)
	}
	return []*data.Column{baselines, changes}
}

// runGrowth runs the algorithm of the growth stage with its defaults, on times rounded down to quarters and without resamples.
func runGrowth(c cohort, random *num.Rand) (groupCount int, labels []int32, err error) {
	const period = 0.25
	times, subjects := slices.Clone(c.columns[1].Values), make([]growth.Subject, len(c.truth))
	for i, years := range times {
		times[i] = math.Floor(years/period) * period
	}
	for _, feature := range c.columns[2:] {
		for i, track := range collectTracks(c, times, feature.Values) {
			subjects[i] = append(subjects[i], track)
		}
	}
	result, err := growth.Fit(parallel.Workers{}, random, subjects, growth.Options{MinSize: 20, Strata: 3, Starts: 20, Period: period})
	if err != nil {
		return 0, nil, err
	}
	return result.GroupCount, result.Labels, nil
}

// newPublishedRunner returns a method that runs a pipeline, given its name with its specific settings, and its column of labels.
func newPublishedRunner(settings, labelColumn string) func(cohort, *num.Rand) (int, []int32, error) {
	const script = `version: 1
steps:
  data: {stage: read, path: data.csv, subject: id}
  found: {use: %s, method: published, features: [%s], time: years}
  labels: {stage: derive, data: found, columns: {cluster: %s}}
`
	return func(c cohort, _ *num.Rand) (int, []int32, error) {
		var names []string
		for _, feature := range c.columns[2:] {
			names = append(names, feature.Name)
		}
		return runProgram(c.columns, "study.yaml", fmt.Sprintf(script, settings, strings.Join(names, ", "), labelColumn),
			"results/labels/table.csv", *phenoloomPath, "run", "study.yaml", "labels")
	}
}
