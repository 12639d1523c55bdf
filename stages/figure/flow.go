package figure

// A Flow is a cohort flow diagram: the cohort's size after each inclusion criterion. The report shows it after the findings.
type Flow struct {
	// Units names what is counted, in the plural: subjects, rows.
	Units []string
	// Conditions are the inclusion criteria, in the order of application.
	Conditions []string
	// Remaining holds, for each unit, the initial count and the count after each condition.
	Remaining [][]int
}
