package progression

import (
	"fmt"
	"testing"

	"github.com/phenoloom/phenoloom/stages/stagetest"
)

func newCodesStage(t *testing.T, rows string) *Codes {
	t.Helper()
	s := stagetest.New[Codes](CodesStage)
	s.Data, s.Subjects, s.System = stagetest.ParseTable(t, "id,code\n"+rows, "id"), stagetest.ParseTable(t, "id,age\na,1\nb,2\nhealthy,3\n", "id"), "icd9"
	return s
}

func assertMatrix(t *testing.T, r *CodesResult, expected string) {
	t.Helper()
	if actual := fmt.Sprint(r.Codes.Names, r.Codes.Members); actual != expected {
		t.Errorf("got %s, expected %s", actual, expected)
	}
}

func TestACodeImpliesItsAncestors(t *testing.T) {
	s := newCodesStage(t, "a,250.11\na,25011\na,v45.1\nb,250.10\nb,\nunknown,042\n")
	r := mustRun(t, s.Run)
	assertMatrix(t, r, "[250 250.1 250.10 250.11 V45 V45.1] [[0 1] [0 1] [1] [0] [0] [0]]")
	if r.Subjects != 3 || r.Undiagnosed != 1 || r.MissingCodeRows != 1 || r.UnknownSubjectRows != 1 {
		t.Errorf("got %+v, expected 3 subjects, 1 undiagnosed, 1 missing code and 1 unknown subject", r)
	}

	s.MinSubjects = 2
	r = mustRun(t, s.Run)
	if assertMatrix(t, r, "[250 250.1] [[0 1] [0 1]]"); r.Rare != 4 {
		t.Errorf("%d codes are rare, expected 4", r.Rare)
	}
}

func TestInvalidCodes(t *testing.T) {
	s := newCodesStage(t, "a,V45.1\nb,42\n")
	assertError(t, s.Run, `"42" in column "code"`)
	for invalid, expected := range map[string]string{"keep": "[42 V45 V45.1] [[1] [0] [0]]", "drop": "[V45 V45.1] [[0] [0]]"} {
		s.Invalid = invalid
		r := mustRun(t, s.Run)
		if assertMatrix(t, r, expected); r.Invalid != 1 {
			t.Errorf("%s counts %d invalid rows, expected 1", invalid, r.Invalid)
		}
	}
	s.System = "none"
	assertMatrix(t, mustRun(t, s.Run), "[42 V45.1] [[1] [0]]")
}

func TestCodesErrors(t *testing.T) {
	assertError(t, newCodesStage(t, "a,250.1\nb,250.10\n").Run, "was read as numbers")
	assertError(t, newCodesStage(t, "A,V45\n").Run, "no subject of data is in subjects")
}

func TestVersionColumn(t *testing.T) {
	s := newCodesStage(t, "")
	s.Data = stagetest.ParseTable(t, "id,code,version\na,E8800,9\nb,E8800,ICD10CM\na,V10,ICD-9\nb,V10,10\nb,,\na,428,9\n", "id")
	s.System, s.VersionColumn = "", "version"
	assertMatrix(t, mustRun(t, s.Run), "[428 E88 E88.0 E88.00 E880 E880.0 V10 V10 (ICD-9)] [[0] [1] [1] [1] [0] [0] [1] [0]]")

	for _, version := range []string{"11", ""} {
		s.Data = stagetest.ParseTable(t, "id,code,version\na,I10,10\nb,I10,"+version+"\n", "id")
		assertError(t, s.Run, "has no ICD version")
	}
}

func TestMixedVersionsRequireVersionColumn(t *testing.T) {
	for _, system := range []string{"icd9", "icd10"} {
		for _, invalid := range []string{"refuse", "keep", "drop"} {
			s := newCodesStage(t, "a,I50\na,E8800\nb,4280\n")
			s.System, s.Invalid = system, invalid
			assertError(t, s.Run, "replace system with version_column")
		}
	}
}
