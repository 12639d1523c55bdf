package trajectory

import (
	"math"
	"slices"
	"testing"

	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/geometry"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

// newAssign takes visits as CSV with the columns id, day and node.
func newAssign(t *testing.T, visits string, phenotype []int32, paths ...[]int32) *Assign {
	table := stagetest.ParseTable(t, visits, "id")
	members := make([][]int32, 50)
	for row, node := range table.Column("node").Values {
		members[int(node)] = append(members[int(node)], int32(row))
	}
	s := stagetest.New[Assign](AssignStage)
	s.Trajectories = &geometry.Trajectories{
		Rows: table.Rows, Times: table.Column("day").Values, Members: members,
		Paths: paths, Phenotype: phenotype, Phenotypes: []string{"A", "B", "C"},
	}
	return s
}

// Dagliati et al. 2020, section 2.1: the similarities are 6.25%, 26.67% and 75%.
func TestAssignMatchesPublishedExample(t *testing.T) {
	visits := "id,day,node\n"
	for _, node := range []string{"41", "41", "41", "42", "42", "43", "39", "40", "33", "34", "26", "27", "19"} {
		visits += "i,0," + node + "\n"
	}
	r, _ := runStage(t, newAssign(t, visits, []int32{0, 1, 1},
		[]int32{41, 37, 30, 22, 15, 8, 1},
		[]int32{41, 42, 43, 39, 32, 24, 17, 10, 3},
		[]int32{41, 42, 43, 39, 40, 33, 34, 26, 19, 12, 5},
	).Run)
	getValue := func(name string) float64 { return r.Groups.Column(name).Values[0] }
	best := getValue("similarity")
	actual, expected := []float64{best - getValue("phenotype_margin"), best - getValue("margin"), best}, []float64{0.0625, 0.2667, 0.75}
	if !slices.EqualFunc(actual, expected, func(a, b float64) bool { return math.Abs(a-b) < 5e-5 }) {
		t.Errorf("similarities %v, expected %v", actual, expected)
	}
	if actual := r.Groups.Column("trajectory").At(0).String(); actual != "3" {
		t.Errorf("trajectory %s, expected 3", actual)
	}
}

// newAllMatchKindsAssign has one subject for each kind of match, up to day 10.
func newAllMatchKindsAssign(t *testing.T) *Assign {
	s := newAssign(t, `
id,day,node
042,0,1
42,0,2
across,0,1
042,10,5
apart,0,9
late,11,5
across,11,6
042,10,6
042,10,7`,
		[]int32{0, 0, 1}, []int32{1, 2, 3, 8}, []int32{1, 2, 4, 10}, []int32{1, 5, 6, 7})
	s.Until = new(10.0)
	return s
}

func TestAssignReportsEveryKindOfMatch(t *testing.T) {
	r, warnings := runStage(t, newAllMatchKindsAssign(t).Run)
	assertTableEqual(t, r.Groups, "id,trajectory,phenotype,similarity,margin,phenotype_margin,match,moved",
		"042,3,B,1,0.8571428571428572,0.8571428571428572,unique,false",
		"42,1,A,0.25,0,0.25,tied within phenotype,false",
		"across,1,A,0.25,0,0,tied across phenotypes,false",
		"apart,,,0,0,0,no overlap,false",
		"late,,,,,,no visit,false")
	assertTableEqual(t, r.Phenotypes, "phenotype,trajectories,subjects,tied,moved", "A,2,2,1,0", "B,1,1,0,0", "C,0,0,0,0")
	assertTableEqual(t, r.Trajectories, "trajectory,phenotype,subjects", "1,A,2", "2,A,0", "3,B,1")
	assertMessages(t, warnings, "equally well for 1 of 5", "any visit of 1 of 5", "by time 10 for 1 of 5", "no subject has phenotype C")
	actual := []int{r.Subjects, r.Assigned, r.TiedWithin, r.TiedAcross, r.NoOverlap, r.NoVisit, r.LaterVisits}
	if expected := []int{5, 3, 1, 1, 1, 1, 2}; !slices.Equal(actual, expected) || *r.MeanSimilarity != 0.5 {
		t.Errorf("counts %v and mean similarity %v, expected %v and 0.5", actual, *r.MeanSimilarity, expected)
	}
}

func TestAssignPhenotypes(t *testing.T) {
	tests := map[string]struct {
		change   func(*Assign)
		expected []string
	}{
		"ties unassigned":  {func(s *Assign) { s.Ties = "unassigned" }, []string{"B", "A", "", "", ""}},
		"entire follow-up": {func(s *Assign) { s.Until = nil }, []string{"B", "A", "B", "", "B"}},
	}
	for name, test := range tests {
		s := newAllMatchKindsAssign(t)
		test.change(s)
		r, _ := runStage(t, s.Run)
		if actual := stagetest.FormatCells(r.Groups.Column("phenotype")); !slices.Equal(actual, test.expected) {
			t.Errorf("%s: phenotypes %q, expected %q", name, actual, test.expected)
		}
	}
}

func TestAssignRejectsInvalidInput(t *testing.T) {
	tests := []struct {
		expected   string
		isFitError bool
		change     func(*Assign)
	}{
		{"name the subject column", false, func(s *Assign) { s.Trajectories.Subject = nil }},
		{"until requires the time of each visit", false, func(s *Assign) { s.Trajectories.Times = nil }},
		{"no subject has a visit by time -1", true, func(s *Assign) { s.Until = new(-1.0) }},
	}
	for _, test := range tests {
		s := newAllMatchKindsAssign(t)
		test.change(s)
		_, err := s.Run(&stages.Env{})
		assertError(t, err, test.expected, test.isFitError)
	}
}

func TestAssignCheck(t *testing.T) {
	check := func(s *Assign, subject string) *stages.Check {
		return AssignStage.Check(s, "groups", "groups", map[string]*data.Schema{"trajectories": {Origin: "visits", Subject: subject}})
	}
	for until, s := range map[float64]*Assign{730: {Until: new(730.0)}, math.Inf(1): {}} {
		if h, _ := check(s, "id").Output("groups").FindColumn("phenotype"); !h.LooksAhead || h.Until != until {
			t.Errorf("phenotype has lineage %+v, expected it to look ahead to %v", h.Lineage, until)
		}
	}
	assertMessages(t, listDiagnostics(check(&Assign{}, "")), "name the subject column")
}

func TestAssignDissolvesTheSmallestPhenotypeFirst(t *testing.T) {
	// A has 4 subjects, B 2 and C 2. In C, the second best match of c1 is B, and c2 has no other match.
	const visits = "id,day,node\na1,0,1\na2,0,1\na3,0,1\na4,0,1\nb1,0,2\nb2,0,2\nc1,0,2\nc1,1,3\nc1,2,4\nc2,0,3"
	for _, limit := range []Assign{{MinSize: 3}, {MinFraction: 0.3}} {
		s := newAssign(t, visits, []int32{0, 1, 2}, []int32{0, 1}, []int32{0, 2}, []int32{0, 3, 4})
		s.MinSize, s.MinFraction = limit.MinSize, limit.MinFraction
		r, warnings := runStage(t, s.Run)
		assertTableEqual(t, r.Phenotypes, "phenotype,trajectories,subjects,tied,moved", "A,1,4,0,0", "B,1,3,0,1")
		assertMessages(t, warnings, "phenotype C, so 2 of 8", "any visit of 1 of 8")
		if levels := r.Groups.Column("phenotype").Levels; !slices.Equal(levels, []string{"A", "B"}) {
			t.Errorf("the phenotypes are %v", levels)
		}
	}
}
