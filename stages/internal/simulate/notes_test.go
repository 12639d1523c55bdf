package simulate

import (
	"math"
	"strings"
	"testing"

	"github.com/phenoloom/phenoloom/stages/stagetest"
)

func TestNotesMatchTrueProbabilities(t *testing.T) {
	r, err := (&Simulate{Kind: "notes", Subjects: new(40_000)}).Run(stagetest.NewEnv(t))
	if err != nil {
		t.Fatal(err)
	}
	patients := map[string]float64{}
	codeCounts := map[string]map[string]float64{"chance": {}, "chance_with_loss_of_smell": {}}
	for _, codes := range stagetest.FormatCells(r.Cohort.Column("codes")) {
		group := "chance"
		if strings.Contains(codes, "R43.0") {
			group = "chance_with_loss_of_smell"
			if !strings.Contains(codes, "R51") && !strings.Contains(codes, "M79.10") {
				t.Fatalf("%s contains neither R51 nor M79.10", codes)
			}
		}
		patients[group]++
		for code := range strings.SplitSeq(codes, "+") {
			codeCounts[group][code]++
		}
	}
	for group, n := range patients {
		for i, code := range stagetest.FormatCells(r.Truth.Column("code"))[1:] {
			actual, expected := codeCounts[group][code]/n, r.Truth.Column(group).Values[i+1]
			if math.Abs(actual-expected) > 4*math.Sqrt(expected*(1-expected)/n) {
				t.Errorf("%s of %s is %v, expected %v", group, code, actual, expected)
			}
		}
	}
}
