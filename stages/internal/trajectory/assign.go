package trajectory

import (
	"errors"
	"math"
	"slices"

	"github.com/phenoloom/phenoloom/internal/jaccard"
	"github.com/phenoloom/phenoloom/internal/parallel"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/geometry"
)

// AssignStage defines the stage jaccard-assign.
var AssignStage = stages.Define(stages.Info{
	Name: "jaccard-assign", Version: 1,
	Summary: "Assigns each subject to the trajectory with the highest Jaccard similarity to the nodes that contain the subject's visits.",
}, (*Assign).Run)

// Assign assigns each subject a trajectory and its phenotype.
type Assign struct {
	Trajectories *geometry.Trajectories `key:"trajectories" doc:"The trajectories of an mst step."`
	Until        *float64               `key:"until" doc:"Only visits up to and including this time are used; by default the entire follow-up."`
	Ties         string                 `key:"ties" doc:"How to resolve a tie between trajectories of different phenotypes: take the first, or leave the subject unassigned." default:"first" oneof:"first unassigned"`
	MinSize      int                    `key:"min_size" doc:"A phenotype with fewer subjects is dissolved, smallest first, and its subjects are reassigned to their next best match." default:"0" min:"0"`
	MinFraction  float64                `key:"min_share" doc:"Like min_size, as a fraction of the assigned subjects; the larger limit applies." default:"0" min:"0" max:"0.5"`
	Labels       *data.Table            `key:"labels" doc:"Groups from another method, in the column cluster. They replace the phenotypes; there is then no output phenotypes, and ties, min_size and min_share have no effect." optional:"true"`
}

// AssignResult is the outputs and metrics of [Assign].
type AssignResult struct {
	Groups       *data.Table            `key:"groups" doc:"Each subject's trajectory and phenotype, the Jaccard similarity, its margin over the second best trajectory and over the best of another phenotype, the kind of match, and whether the best phenotype was dissolved." subjects:"trajectories" columns:"trajectory phenotype similarity margin phenotype_margin match moved"`
	Phenotypes   *data.Table            `key:"phenotypes" doc:"The subject count of each phenotype, how many of them tie with another, and how many were reassigned from a dissolved one." columns:"phenotype trajectories subjects tied moved" aggregate:"true" finding:"true" uncounted:"trajectories"`
	Trajectories *data.Table            `key:"trajectories" doc:"The subjects of each trajectory." columns:"trajectory phenotype subjects" aggregate:"true"`
	Routes       *geometry.Trajectories `key:"routes" doc:"The trajectories of the phenotypes that were not dissolved." rows:"trajectories" columns:"trajectory phenotype nodes path" drawn:"true"`

	Subjects       int      `key:"subjects" doc:"The number of subjects."`
	Assigned       int      `key:"assigned" doc:"Subjects with a phenotype."`
	TiedWithin     int      `key:"tied_within" doc:"Subjects whose best trajectories tie, all in one phenotype."`
	TiedAcross     int      `key:"tied_across" doc:"Subjects whose best trajectories tie across phenotypes."`
	NoOverlap      int      `key:"no_overlap" doc:"Subjects who share no node with any trajectory."`
	NoVisit        int      `key:"no_visit" doc:"Subjects with no visit by the time until."`
	Moved          int      `key:"moved" doc:"Subjects whose best phenotype was dissolved, whether or not they match another."`
	Dissolved      int      `key:"dissolved" doc:"Phenotypes dissolved for being too small." uncounted:"true"`
	PhenotypeCount int      `key:"phenotypes" doc:"Phenotypes that have subjects." uncounted:"true"`
	LaterVisits    int      `key:"later_visits" doc:"Visits after the time until, which are excluded."`
	MeanSimilarity *float64 `key:"mean_similarity" doc:"The mean similarity of the assigned subjects."`
}

// Check implements [stages.Checker].
func (s *Assign) Check(c *stages.Check) {
	c.Cohort.Inclusion = "a visit by the time until"
	c.SetLookAhead(getValueOrInfinity(s.Until))
	if in := c.Input("trajectories"); in != nil && in.Origin != "" && in.Subject == "" {
		c.Errorf("trajectories", "%v", errNoSubject)
	}
	if c.Input("labels") != nil {
		c.Read("labels", "labels", labelColumn)
		c.Emit("groups", labelColumn)
	}
}

var errNoSubject = errors.New("the graph's rows have no subject; name the subject column in the step that reads them")

// Run assigns the subjects.
func (s *Assign) Run(env *stages.Env) (*AssignResult, error) {
	t := s.Trajectories
	switch {
	case t.Subject == nil:
		return nil, errNoSubject
	case s.Until != nil && t.Times == nil:
		return nil, errors.New("until requires the time of each visit; add data and time to the mst step")
	}
	r := &AssignResult{LaterVisits: t.Len}
	visits := t.GroupBySubject()
	firstRows := make([]int32, len(visits))
	for i, rows := range visits {
		firstRows[i] = rows[0]
		if s.Until != nil {
			visits[i] = slices.DeleteFunc(rows, func(row int32) bool { return t.Times[row] > *s.Until })
		}
		r.LaterVisits -= len(visits[i])
	}
	if r.LaterVisits == t.Len {
		return nil, stages.FitErrorf("no subject has a visit by time %v; raise until, which is in the unit of the mst step's time", getValueOrInfinity(s.Until))
	}
	if s.Labels != nil {
		return r, s.matchLabeled(env, r, visits, t.Subject.Take(firstRows))
	}
	matches, dissolved, err := s.matchAndDissolve(env.Workers, visits)
	if err != nil {
		return nil, err
	}
	r.fillOutputs(t, t.Subject.Take(firstRows), matches, dissolved)
	r.Routes = dropDissolved(t, dissolved)
	s.emitWarnings(env, r, dissolved)
	return r, nil
}

// matchAndDissolve matches the subjects, and dissolves the smallest phenotype until none is below the limit
// or one remains. It dissolves one at a time, because two small phenotypes may be large enough once merged.
func (s *Assign) matchAndDissolve(w parallel.Workers, visits [][]int32) (matches []match, dissolved []bool, _ error) {
	t := s.Trajectories
	dissolved = make([]bool, len(t.Phenotypes))
	first, err := s.matchSubjects(w, visits, dissolved)
	minSubjects := max(float64(s.MinSize), float64(s.MinFraction*float64(sumCounts(countSubjectsByPhenotype(t, first)))))
	for matches = first; err == nil; {
		sizes := countSubjectsByPhenotype(t, matches)
		remaining := slices.DeleteFunc(geometry.MakeIndexRange[int32](len(sizes)), func(p int32) bool { return dissolved[p] })
		slices.Reverse(remaining) // among equal sizes dissolve the last, since ties are assigned to the first
		smallest := slices.MinFunc(remaining, func(a, b int32) int { return sizes[a] - sizes[b] })
		if len(remaining) == 1 || float64(sizes[smallest]) >= minSubjects {
			break
		}
		dissolved[smallest] = true
		matches, err = s.matchSubjects(w, visits, dissolved)
	}
	for i, m := range first {
		matches[i].moved = m.trajectory >= 0 && dissolved[t.Phenotype[m.trajectory]]
	}
	return matches, dissolved, err
}

// countSubjectsByPhenotype returns the number of matches of each phenotype.
func countSubjectsByPhenotype(t *geometry.Trajectories, matches []match) []int {
	sizes := make([]int, len(t.Phenotypes))
	for _, m := range matches {
		if m.trajectory >= 0 {
			sizes[t.Phenotype[m.trajectory]]++
		}
	}
	return sizes
}

// matchSubjects compares each subject's visits with the trajectories of the phenotypes that are not dissolved.
func (s *Assign) matchSubjects(w parallel.Workers, visits [][]int32, dissolved []bool) ([]match, error) {
	const subjectsPerChunk = 256
	t := s.Trajectories
	nodesOfRow := jaccard.InvertSets(t.Members, t.Len)
	index := jaccard.NewIndex(t.Paths, len(t.Members))
	matches := make([]match, len(visits))
	err := w.For(len(visits), subjectsPerChunk, func(lo, hi int) {
		similarities := make([]float64, len(t.Paths))
		var nodes []int32
		for i := lo; i < hi; i++ {
			if len(visits[i]) == 0 {
				matches[i] = match{kind: noVisit, trajectory: -1, similarity: math.NaN(), margin: math.NaN(), phenotypeMargin: math.NaN()}
				continue
			}
			nodes = nodes[:0]
			for _, row := range visits[i] {
				nodes = append(nodes, nodesOfRow[row]...)
			}
			slices.Sort(nodes)
			index.Similarities(similarities, slices.Compact(nodes))
			for j, p := range t.Phenotype {
				if dissolved[p] {
					similarities[j] = 0
				}
			}
			matches[i] = findBestMatch(similarities, t.Phenotype)
			if matches[i].kind == tiedAcross && s.Ties == "unassigned" {
				matches[i].trajectory = -1
			}
		}
	})
	return matches, err
}

// The kinds of match, as indices into matchNames.
const (
	unique = iota
	tiedWithin
	tiedAcross
	noOverlap
	noVisit
)

var matchNames = []string{"unique", "tied within phenotype", "tied across phenotypes", "no overlap", "no visit"}

// A match is how one subject compares with the trajectories.
type match struct {
	kind                                int32
	trajectory                          int32 // -1 for none
	similarity, margin, phenotypeMargin float64
	moved                               bool // reassigned from a dissolved phenotype
}

// findBestMatch returns the first of the most similar trajectories. A missing
// second best trajectory or phenotype has similarity 0.
func findBestMatch(similarities []float64, phenotype []int32) match {
	maxSimilarity := slices.Max(similarities)
	best := slices.Index(similarities, maxSimilarity)
	var secondBest, otherPhenotype float64
	for i, similarity := range similarities {
		if i != best {
			secondBest = max(secondBest, similarity)
		}
		if phenotype[i] != phenotype[best] {
			otherPhenotype = max(otherPhenotype, similarity)
		}
	}
	m := match{kind: unique, trajectory: int32(best), similarity: maxSimilarity, margin: maxSimilarity - secondBest, phenotypeMargin: maxSimilarity - otherPhenotype}
	switch maxSimilarity {
	case 0:
		m.kind, m.trajectory = noOverlap, -1
	case otherPhenotype:
		m.kind = tiedAcross
	case secondBest:
		m.kind = tiedWithin
	}
	return m
}
