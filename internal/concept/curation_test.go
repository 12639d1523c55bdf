package concept

import (
	"strings"
	"testing"
)

func TestCuration(t *testing.T) {
	const file = "# Local words.\r\n" + `
add r05: tosse, 咳嗽          # by code
Add fever: febre; {muito|} quente
add U07.1 COVID-19: covid, sars-cov-2,
  coronavirus
add R51: sob
deny R50.9: sem febre
merge R53 malaise and fatigue: R53.1, R53.81
merge R53: fatigue
add R53.1: fraqueza
reject: pale, R06.7, travel
`
	assertMentions(t, file, map[string]string{
		"tosse, febre, muito quente":      "cough, fever, fever",
		"有咳嗽":                             "@有, cough",
		"no SARS-CoV-2 or coronavirsu":    "-COVID-19, -COVID-19",
		"sob":                             "headache",
		"sem febre":                       "-fever",
		"weak, tired, fraqueza":           "malaise and fatigue, malaise and fatigue, malaise and fatigue",
		"pale, pallor, sneezing, travels": "!pale, pallor, !sneezing, !travels",
	})
}

func TestCurationErrors(t *testing.T) {
	for file, expected := range map[string]string{
		"tosse,R05":                               `line 1: invalid rule; expected "add CODE: terms"`,
		"add R05:":                                `line 1: invalid rule; expected "add CODE: terms"`,
		"reject R05: cough":                       `line 1: invalid rule; expected "add CODE: terms"`,
		"\n\nadd R50.8: hot\nmerge R05: X99":      "line 3: unknown concept \"R50.8\" (the nearest is \"R50.9\"); to define a new concept, write its name after its code\nline 4: unknown concept \"X99\"",
		"add sore throt: garganta":                `unknown concept "sore throt" (the nearest is "sore throat")`,
		"add A+B both: x":                         "contains +",
		"reject: B12":                             "put it in quotes",
		"add R05: the":                            "must have from 1 to 20 words",
		"add R05: {a, b} c":                       "unbalanced braces",
		"add R05: x}":                             "unbalanced braces",
		"merge R05: R51\nmerge R51: R05":          "line 2: R05 is already merged with R51",
		"merge R05: R51\nmerge R52: R51":          "line 2: R51 is already merged with R05",
		"add R05: " + strings.Repeat("{x|y}", 50): "expands to more than 1000 terms",
		"add R05: " + strings.Repeat("{", 2000):   "is longer than 1000 characters",
	} {
		if _, err := New(file); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%.40q gives %.200v, expected %s", file, err, expected)
		}
	}
}
