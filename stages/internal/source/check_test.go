package source

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/phenoloom/phenoloom/internal/typeinfer"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

func TestCheckInfersSchemaFromHeader(t *testing.T) {
	start := "id,bili,dead\n" + strings.Repeat("1,2.5,0\n", 200_000)
	s := &Read{Path: stagetest.NewFile("file.csv", start), Subject: "id", Outcomes: []string{"dead"}}
	s.Path.Open = func() (stages.Content, error) {
		return struct {
			io.ReadCloser
			io.ReaderAt
		}{io.NopCloser(io.MultiReader(strings.NewReader(start), iotest.ErrReader(io.ErrNoProgress))), strings.NewReader(start)}, nil
	}
	c := ReadStage.Check(s, "visits", "visits", nil)
	if len(c.Diagnostics) > 0 {
		t.Fatal(c.Diagnostics)
	}
	expected := &data.Schema{Subject: "id", Origin: "visits", Columns: []data.ColumnSchema{
		{Name: "bili"},
		{Name: "dead", Outcomes: []data.Outcome{{Step: "visits", Column: "dead"}}},
	}}
	if diff := cmp.Diff(expected, c.Output("table"), cmpopts.IgnoreUnexported(data.Schema{}), cmpopts.IgnoreFields(data.ColumnSchema{}, "Probe")); diff != "" {
		t.Error(diff)
	}
}

func TestCheckDiagnostics(t *testing.T) {
	for expected, s := range map[string]Read{
		`subject: file.csv has no column "pid" did you mean "id"?`: {Subject: "pid"},
		`rename: file.csv has no column "town"`:                    {Rename: map[string]string{"town": "city"}},
		"path: file.csv: `rename` would give both":                 {Rename: map[string]string{"site": "bili"}},
		`columns: file.csv has no column "site"`:                   {Rename: map[string]string{"site": "town"}, Columns: []string{"site"}},
		`sha256: sha256 applies only to url`:                       {SHA256: "00"},
		`range: "H9:B2" is not a valid cell range`:                 {Layout: Layout{Range: "H9:B2"}},
		"path: file.csv: this is a text file, to which `sheet`":    {Layout: Layout{Sheet: "Visits"}},
		`outcomes: file.csv has no column "death"`:                 {Outcomes: []string{"death"}},
		`missing: file.csv has no column "billi"`:                  {Missing: forColumn("billi", []string{"99"})},
		`types: "id" is the subject`:                               {Subject: "id", Types: forColumn("id", typeinfer.Integer)},
		`missing: "id" is the subject`:                             {Subject: "id", Missing: forColumn("id", []string{"0"})},
		`levels: "site" has a duplicate level`:                     {Levels: map[string][]string{"site": {"a", "b", "a"}}},
		`levels: "site" has levels`:                                {Levels: map[string][]string{"site": {"a"}}, Types: forColumn("site", typeinfer.Date)},
		`limits: "bili" has a rule`:                                {Limits: forColumn("bili", typeinfer.AtLimit), Types: forColumn("bili", typeinfer.Text)},
		`delimiter: delimiter must be`:                             {Layout: Layout{Delimiter: "::"}},
		"path: file.csv: `header` is 20":                           {Layout: Layout{Header: 20}},
	} {
		s.Path = stagetest.NewFile("file.csv", cleanCSV)
		diagnostics := ReadStage.Check(&s, "visits", "visits", nil).Diagnostics
		if len(diagnostics) != 1 || !strings.HasPrefix(diagnostics[0].Key+": "+diagnostics[0].Message+" "+diagnostics[0].Hint, expected) {
			t.Errorf("got %v, expected %s", diagnostics, expected)
		}
	}
}
