package tables

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

func TestJoinTypes(t *testing.T) {
	for how, expected := range map[string]string{
		"left":  "id,age,site\nb,40,north\na,17,\nb,41,north",
		"inner": "id,age,site\nb,40,north\nb,41,north",
		"full":  "id,age,site\nb,40,north\na,17,\nb,41,north\nz,,south",
		"anti":  "id,age\na,17",
	} {
		s := stagetest.New[Join](JoinStage)
		s.Data, s.With = stagetest.ParseTable(t, "id,age\nb,40\na,17\nb,41", "id"), stagetest.ParseTable(t, "mrn,site\nz,south\nb,north", "mrn")
		s.How, s.Columns = how, stages.Columns{"site"}
		r, err := s.Run(stagetest.NewEnv(t))
		if err != nil {
			t.Fatal(err)
		}
		assertTableEqual(t, r.Table, expected)
		if r.MatchedCount != 2 || r.UnmatchedCount != 1 || r.UnmatchedWithCount != 1 {
			t.Errorf("%s: unexpected counts %+v", how, r)
		}
		if how == "inner" && r.Table.RowNumber(1) != 3 {
			t.Error("rows lost their identity")
		}
	}
}

func TestJoinAgreesWithNestedLoops(t *testing.T) {
	env := stagetest.NewEnv(t)
	rapid.Check(t, func(t *rapid.T) {
		table := func(number string) *data.Table {
			n := rapid.IntRange(0, 12).Draw(t, "rows")
			codes := rapid.SliceOfN(rapid.Int32Range(-1, 2), n, n)
			rows := make([]int, n)
			for i := range rows {
				rows[i] = i
			}
			return data.NewTable(
				data.Categories("a", codes.Draw(t, "a"), rapid.Permutation([]string{"x", "y", "z"}).Draw(t, "levels")),
				data.Numbers("b", []float64{0.5, 1, 2}).Take(codes.Draw(t, "b")), data.Integers(number, rows))
		}
		s := &Join{Data: table("i"), With: table("j"), By: stages.Columns{"a", "b"}, Columns: stages.Columns{"j"}, How: "inner", Partners: "several"}
		var left, right []float64
		for i := range s.Data.Len {
			for j := range s.With.Len {
				if !slices.ContainsFunc(s.By, func(key string) bool {
					return s.Data.Column(key).IsMissing(i) || s.Data.Column(key).At(i).String() != s.With.Column(key).At(j).String()
				}) {
					left, right = append(left, float64(i)), append(right, float64(j))
				}
			}
		}
		r, err := s.Run(env)
		if err != nil || !slices.Equal(r.Table.Column("i").Values, left) || !slices.Equal(r.Table.Column("j").Values, right) {
			t.Fatalf("actual %v, %v; expected the pairs %v, %v", r, err, left, right)
		}
	})
}

func TestJoinRequiresMemoryForItsResult(t *testing.T) {
	table := data.NewTable(data.Numbers("key", make([]float64, 1000)))
	s := &Join{Data: table, With: table, By: stages.Columns{"key"}, How: "left", Partners: "several"}
	env := stagetest.NewEnv(t)
	env.CheckMemory = func(size int64, _ string) error {
		if size < 1e6 {
			return nil
		}
		return fmt.Errorf("%d MB", size/1e6)
	}
	if _, err := s.Run(env); err == nil || err.Error() != "40 MB" {
		t.Errorf("got %v, expected a request for a million rows", err)
	}
}
