package tables

import (
	"encoding/json"
	"math"
	"os"
	"testing"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

func columnList(names ...string) stages.Columns { return names }

func TestAggregateMatchesDataTable(t *testing.T) {
	content, err := os.ReadFile("testdata/aggregate.json")
	if err != nil {
		t.Fatal(err)
	}
	var reference struct{ Columns map[string][]*float64 }
	if err := json.Unmarshal(content, &reference); err != nil {
		t.Fatal(err)
	}
	table := stagetest.ReadTable(t, "../../../examples/trajectories/data/pbcseq.csv", "id")
	shuffled := make([]int32, table.Len)
	for i, row := range num.NewRand(1).Perm(table.Len) {
		shuffled[i] = int32(row)
	}
	chol := columnList("chol")
	r, err := (&Aggregate{
		Data: table.Take(shuffled), Order: "day", First: chol, Last: chol, Mean: chol, Median: chol,
		Min: chol, Max: chol, Sum: chol, Count: chol, Distinct: chol, Mode: chol,
	}).Run(stagetest.NewEnv(t))
	if err != nil {
		t.Fatal(err)
	}
	rowByID := map[string]int{}
	for row, id := range stagetest.FormatCells(r.Table.Subject) {
		rowByID[id] = row
	}
	if r.GroupCount != 312 || len(r.Table.All()) != len(reference.Columns) {
		t.Fatalf("%d groups and %d columns", r.GroupCount, len(r.Table.All()))
	}
	for _, c := range r.Table.Columns {
		for i, id := range reference.Columns["id"] {
			actual, expected := c.Values[rowByID[data.Float(*id).String()]], reference.Columns[c.Name][i]
			if expected == nil && !math.IsNaN(actual) || expected != nil && !(math.Abs(actual-*expected) <= 1e-12**expected) {
				t.Errorf("%s of subject %v is %v, which differs from the reference", c.Name, *id, actual)
			}
		}
	}
}

func TestAggregate(t *testing.T) {
	for name, test := range map[string]struct {
		stage    Aggregate
		expected string
		warnings []string
	}{
		"by subject": {
			Aggregate{Order: "day", First: columnList("age", "sex", "bili"), Max: columnList("day"), Size: "visits"},
			"id,visits,age,sex,bili,day\nb,3,40,m,,90\na,2,17,f,1,10\nc,1,,,2,0",
			[]string{"in 1 of 3 groups, bili is missing in the first row"},
		},
		"skip missing values": {
			Aggregate{Order: "day", First: columnList("bili"), Last: columnList("bili"), SkipMissing: true},
			"id,bili_first,bili_last\nb,4,0\na,1,3\nc,2,2", nil,
		},
		"constants need no order": {Aggregate{Last: columnList("sex")}, "id,sex\nb,m\na,f\nc,", nil},
		"nothing observed": {
			Aggregate{Sum: columnList("age"), Count: columnList("age"), Mode: columnList("sex"), Min: columnList("sex")},
			"id,sex_min,age_sum,age_count,sex_mode\nb,m,120,3,m\na,f,34,2,f\nc,,,0,", nil,
		},
		"by a column with a missing value": {
			Aggregate{By: columnList("sex"), Median: columnList("bili"), Distinct: columnList("id"), Count: columnList("sex")},
			"sex,bili,sex_count,id_distinct\nf,2,2,1\nm,2,3,1\n,2,0,1",
			[]string{"sex is missing in 1 of 6 rows"},
		},
		"by two columns": {
			Aggregate{By: columnList("day", "id"), Size: "n"},
			"id,day,n\nb,0,1\na,0,1\nc,0,1\na,10,1\nb,30,1\nb,90,1", nil,
		},
		"ties and missing values in the order": {
			Aggregate{Order: "age", Last: columnList("day")}, "id,day\nb,90\na,10\nc,",
			[]string{"age is missing in 1 of 6 rows", "in 2 of 3 groups, rows with different day share the last age"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			env := stagetest.NewEnv(t)
			test.stage.Data = newVisitTable(t)
			r, err := test.stage.Run(env)
			if err != nil {
				t.Fatal(err)
			}
			assertTableEqual(t, r.Table, test.expected)
			assertMessages(t, env.Warnings, test.warnings...)
		})
	}
}

func TestAggregateKinds(t *testing.T) {
	table := data.NewSubjectTable(data.Texts("id", []string{"a", "a"}),
		&data.Column{Name: "seen", Kind: data.Date, Values: []float64{0, 3}},
		data.Booleans("ill", []bool{true, false}),
		data.Categories("grade", []int32{1, 0}, []string{"mild", "bad"}),
		data.Texts("code", []string{"z", "y"}))
	r, err := (&Aggregate{
		Data: table, Mean: columnList("seen", "ill"), Max: columnList("grade", "ill"), Sum: columnList("ill"), Mode: columnList("code"),
	}).Run(stagetest.NewEnv(t))
	if err != nil {
		t.Fatal(err)
	}
	assertTableEqual(t, r.Table, "id,seen,ill_mean,grade,ill_max,ill_sum,code\na,1970-01-02,0.5,bad,true,1,y")
}

func TestAggregateErrors(t *testing.T) {
	for expected, s := range map[string]Aggregate{
		`first: column "bili" differs between rows 1, 3 of one group`: {First: columnList("bili")},
		`mean: column "sex" is of type category`:                      {Mean: columnList("sex")},
		`max: column "id" is of type text`:                            {Max: columnList("id")},
		`order: column "id" is text`:                                  {Order: "id", First: columnList("age")},
		`sum: column "huge" has a sum that overflows in rows 2, 6`:    {Sum: columnList("huge")},
	} {
		s.Data = newVisitTable(t)
		s.Data.Columns = append(s.Data.Columns, data.Integers("huge", []int64{0, 1 << 52, 0, 0, 0, 1 << 52}))
		_, err := s.Run(stagetest.NewEnv(t))
		assertErrorContains(t, err, expected)
	}
}

func TestAggregateOfNoRows(t *testing.T) {
	r, err := (&Aggregate{Data: newVisitTable(t).Take(nil), Order: "day", First: columnList("sex"), Mean: columnList("age")}).Run(stagetest.NewEnv(t))
	if err != nil {
		t.Fatal(err)
	}
	assertTableEqual(t, r.Table, "id,sex,age")
}

func TestAggregateCheck(t *testing.T) {
	c := runCheck(AggregateStage, &Aggregate{Order: "day", First: columnList("sex", "status", "bili"), Max: columnList("bili")}, newSchema("id"))
	assertOutputColumns(t, c, "sex status* bili_first bili_max")
	if actual := c.Output("table").Subject; actual != "id" {
		t.Errorf("subject %q", actual)
	}
	c = runCheck(AggregateStage, &Aggregate{By: columnList("status"), Mean: columnList("bili"), Distinct: columnList("id")}, newSchema("id"))
	assertOutputColumns(t, c, "status* bili* id_distinct*")
	if actual := c.Output("table").Subject; actual != "" {
		t.Errorf("groups of several subjects have the subject %q", actual)
	}
	assertMessages(t, listDiagnostics(runCheck(AggregateStage, &Aggregate{}, newSchema(""))), "no subject column", "no columns to summarize")
	assertMessages(t, listDiagnostics(runCheck(AggregateStage, &Aggregate{Size: "bili", Min: columnList("bili")}, newSchema("id"))), `name "bili"`)
}
