package clusters

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/phenoloom/phenoloom/stages/stagetest"
)

func TestDecisionTreeModelOmitsRareLabels(t *testing.T) {
	text := "ward,lactate,cluster\n" + strings.Repeat("icu,1,a\nicu,4,b\nicu,,b\ngeneral,1,c\ngeneral,4,c\nsurgery,1,c\nsurgery,4,c\n", 30) + "rare ward,1,rare group\n"
	s := stagetest.New[DecisionTree](DecisionTreeStage)
	s.Data, s.Columns = stagetest.ParseTable(t, text, ""), []string{"ward", "lactate"}
	r := mustRun(t, s.Run)
	expected := []string{"ward = icu and lactate < 2.5", "ward = icu and lactate ≥ 2.5 (or missing)", "ward ≠ icu (or missing)"}
	if actual := stagetest.FormatCells(r.Rules.Column("rule")); !slices.Equal(actual, expected) {
		t.Errorf("rules = %q, expected %q", actual, expected)
	}
	assertClose(t, "agreement", r.Agreement, 210.0/211, 0)
	if encoded, err := json.Marshal(r.Model); err != nil || strings.Contains(string(encoded), "rare") || !r.Model.IsShareable() {
		t.Errorf("model = %s, %v", encoded, err)
	}
	applied, err := r.Model.Apply(stagetest.NewEnv(t), s.Data)
	if err != nil || !slices.Equal(stagetest.FormatCells(applied.Columns[0]), stagetest.FormatCells(r.Predictions.Columns[0])) {
		t.Errorf("Apply does not reproduce the predictions; error = %v", err)
	}
}
