// Validity runs each pipeline's method on simulated cohorts with a known truth, beside its peers, and prints a Markdown table.
//
//	go run ./bench/validity -seeds 20 -methods 'evidence|k-means'
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
)

var studies = []study{subgroupsStudy, trajectoriesStudy, progressionStudy, pathwaysStudy}

var (
	rscriptPath   = flag.String("rscript", "Rscript", "the Rscript `program`, with mclust installed")
	phenoloomPath = flag.String("phenoloom", "phenoloom", "the phenoloom `program`")
)

func main() {
	log.SetFlags(0)
	seedCount := flag.Int("seeds", 20, "the `number` of cohorts per family")
	firstSeed := flag.Uint64("first-seed", 1, "the `seed` of the first cohort")
	familyPattern, methodPattern := regexp.MustCompile(""), regexp.MustCompile("")
	flag.TextVar(familyPattern, "families", familyPattern, "a `regexp` for the families, matched against study/family")
	flag.TextVar(methodPattern, "methods", methodPattern, "a `regexp` for the methods")
	flag.Parse()
	for _, s := range studies {
		if s = s.filter(familyPattern, methodPattern); len(s.families) == 0 || len(s.methods) == 0 {
			continue
		}
		fmt.Printf("\n%s\n\n", s.name)
		if err := s.writeTable(os.Stdout, *firstSeed, *seedCount); err != nil {
			log.Fatal(err)
		}
	}
}
