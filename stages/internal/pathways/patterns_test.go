package pathways

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

// buildCodes returns a matrix with the specified number of patients for each combination. Each letter is a code.
func buildCodes(patients map[string]int) *data.Codes {
	codes, members := &data.Codes{}, map[string][]int32{}
	for _, letters := range slices.Sorted(maps.Keys(patients)) {
		for range patients[letters] {
			for _, letter := range letters {
				members[string(letter)] = append(members[string(letter)], int32(codes.Len))
			}
			codes.Len++
		}
	}
	codes.Names = slices.Sorted(maps.Keys(members))
	codes.Members = analysis.Map(codes.Names, func(name string) []int32 { return members[name] })
	return codes
}

// Sputum, cough and fever by keyword, in the line list of 11 May 2020 (Xu et al. 2020).
var lineListCounts = map[string]int{"": 680, "F": 302, "CF": 249, "C": 75, "SCF": 13, "SF": 4, "SC": 3, "S": 1}

func findPatterns(t *testing.T, patients map[string]int, configure func(*Patterns)) (*PatternsResult, []string, error) {
	s, env := stagetest.New[Patterns](PatternsStage), stagetest.NewEnv(t)
	s.Codes = buildCodes(patients)
	configure(s)
	r, err := s.Run(env)
	return r, env.Warnings, err
}

func formatKeptPatterns(r *PatternsResult) string {
	return strings.Join(analysis.Map(r.Patterns.Patterns, data.Pattern.Code), " ")
}

func TestCumulantsOfTheLineList(t *testing.T) {
	r, _, err := findPatterns(t, lineListCounts, func(*Patterns) {})
	if err != nil {
		t.Fatal(err)
	}
	// Computed independently of this program, with z from 5,000 permutations (standard error 1%).
	for pattern, expected := range map[string]struct{ cumulant, z float64 }{
		"C+S": {0.146780, 5.3}, "F+S": {0.097695, 3.6}, "C+F": {0.406032, 14.9}, "C+F+S": {0.062988, 2.3},
	} {
		row := slices.Index(stagetest.FormatCells(r.Tests.Column("pattern")), pattern)
		k, z := r.Tests.Column("cumulant").Values[row], r.Tests.Column("z").Values[row]
		if math.Abs(k-expected.cumulant) > 5e-7 || math.Abs(z/expected.z-1) > 0.02 {
			t.Errorf("%s has the cumulant %v and z %v, expected %v", pattern, k, z, expected)
		}
	}
	if actual := fmt.Sprint(stagetest.FormatCells(r.Tests.Column("among"))); actual != "[1327 1327 1327 340 21 21 16]" {
		t.Errorf("among is %s", actual)
	}
}

func TestSelectionThresholds(t *testing.T) {
	for expected, configure := range map[string]func(*Patterns){
		"C F S C+F C+S F+S C+F+S": func(*Patterns) {},
		"C F S C+F C+S F+S":       func(s *Patterns) { s.MinZ = 3 },
		"C F S C+F F+S":           func(s *Patterns) { s.MinCount = 17 },
		"C F S C+F C+S":           func(s *Patterns) { s.Permutations, s.MaxP = 0, 1e-4 },
		"C F S":                   func(s *Patterns) { s.MinCount = 1000 },
	} {
		if r, _, err := findPatterns(t, lineListCounts, configure); err != nil || formatKeptPatterns(r) != expected {
			t.Errorf("kept %s (%v), expected %s", formatKeptPatterns(r), err, expected)
		}
	}
}

func TestNegativelyAssociatedConceptsAreKept(t *testing.T) {
	r, _, err := findPatterns(t, map[string]int{"A": 95, "B": 95, "AB": 5, "": 5}, func(*Patterns) {})
	if err != nil || formatKeptPatterns(r) != "A B A+B" || r.Tests.Column("z").Values[2] > -10 || r.Tests.Column("p").Values[2] != 0.001 {
		t.Errorf("got %v, %v", r.Tests.Column("z"), err)
	}
}

func TestRedescriptions(t *testing.T) {
	r, _, err := findPatterns(t, lineListCounts, func(*Patterns) {})
	if err != nil {
		t.Fatal(err)
	}
	var actual []string
	for i := range r.Redescriptions.Len {
		actual = append(actual, fmt.Sprint(textAt(r.Redescriptions, "first", i), " ", textAt(r.Redescriptions, "second", i)))
	}
	if expected := []string{"C+S C+F+S", "S F+S", "C C+F", "F+S C+F+S", "S C+S"}; !slices.Equal(actual, expected) {
		t.Errorf("got %q, expected %q", actual, expected)
	}
	if actual, expected := r.Redescriptions.Column("distance").Values, []float64{3.0 / 16, 4.0 / 21, 78.0 / 340, 4.0 / 17, 5.0 / 21}; !slices.Equal(actual, expected) {
		t.Errorf("got %v, expected %v", actual, expected)
	}
}

func TestConstantConceptIsNotCombined(t *testing.T) {
	r, warnings, err := findPatterns(t, map[string]int{"A": 10, "ABC": 10}, func(*Patterns) {})
	if err != nil || formatKeptPatterns(r) != "A B C B+C" || len(warnings) != 1 || !strings.Contains(warnings[0], "every patient has A") {
		t.Errorf("kept %s, with %q and %v", formatKeptPatterns(r), warnings, err)
	}
}

func TestTinyCohortsGiveFiniteZScores(t *testing.T) {
	for _, patients := range []map[string]int{{"A": 1}, {"ABC": 1, "": 1}, {"ABCDE": 1, "A": 1, "": 1}} {
		r, _, err := findPatterns(t, patients, func(s *Patterns) { s.MinCount, s.MaxOrder = 1, 5 })
		if err != nil {
			t.Fatal(err)
		}
		for _, z := range r.Tests.Column("z").Values[r.Concepts:] {
			if !(math.Abs(z) < 10) {
				t.Errorf("%v gives z = %v", patients, z)
			}
		}
	}
}

func TestPatternsErrors(t *testing.T) {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	for _, c := range []struct {
		patients  map[string]int
		configure func(*Patterns)
		expected  string
	}{
		{map[string]int{"": 5}, func(*Patterns) {}, "no patient has any concept"},
		{
			map[string]int{alphabet: 5, "": 5}, func(s *Patterns) { s.MaxOrder = 16 },
			"there are 23478 patterns of up to 3 concepts, and max_patterns is 20000; set max_order to 2 or raise min_count",
		},
		{map[string]int{alphabet: 5, "": 5}, func(s *Patterns) { s.MaxPatterns = 50 }, "there are 52 single concepts, and max_patterns is 50"},
		{
			map[string]int{alphabet[:17]: 5, "": 5}, func(s *Patterns) { s.MaxOrder, s.MaxPatterns = 16, 200_000 },
			"the cumulants of 131070 patterns have 129009090 terms, and the limit is 100000000; lower max_order",
		},
		{
			map[string]int{alphabet[:12]: 5, "": 5}, func(s *Patterns) { s.MaxOrder, s.Permutations = 12, 1_000_000 },
			"1000000 shuffles of 4095 patterns among 10 patients would take too long; set shuffles to 373458 or fewer",
		},
		{
			map[string]int{alphabet[:11]: 5, "": 5}, func(s *Patterns) { s.MaxOrder, s.Permutations, s.MinZ = 11, 0, 0 },
			"2094081 pairs of patterns are within 0.25 of each other, and the limit is 1000000; lower within or max_order",
		},
	} {
		if _, _, err := findPatterns(t, c.patients, c.configure); err == nil || !strings.Contains(err.Error(), c.expected) {
			t.Errorf("got %v, expected %s", err, c.expected)
		}
	}
}
