package trajectory

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/internal/geometry"
)

// groupIntoPhenotypes groups the trajectories that end in the given leaves. It returns
// the phenotype of each, and the phenotypes' names.
func (s *MST) groupIntoPhenotypes(leaves []int32) ([]int32, []string, error) {
	if len(s.Phenotypes) > 0 {
		return applyPhenotypeList(s.Phenotypes, len(leaves))
	}
	ends := slices.Clone(leaves)
	if s.Communities != nil {
		for i, leaf := range leaves {
			ends[i] = s.Communities.Community[leaf]
		}
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(ends)))
	phenotype, names := make([]int32, len(ends)), make([]string, len(distinct))
	for i, end := range ends {
		rank, _ := slices.BinarySearch(distinct, end)
		phenotype[i], names[rank] = int32(rank), formatLetters(rank)
	}
	return phenotype, names, nil
}

// formatLetters returns the name with index i in the series A, …, Z, AA, AB, ….
func formatLetters(i int) string {
	last := string(rune('A' + i%26))
	if i < 26 {
		return last
	}
	return formatLetters(i/26-1) + last
}

// checkPhenotypeList reports the errors in a phenotype list that do not depend on the tree.
func checkPhenotypeList(c *stages.Check, listed stages.Ordered[[]int]) {
	phenotypeByNumber := map[int]string{}
	for _, phenotype := range listed {
		if phenotype.Name == "" || len(phenotype.Value) == 0 {
			c.Errorf("phenotypes", "phenotype %q requires a name and at least one trajectory", phenotype.Name)
		}
		for _, number := range phenotype.Value {
			diagnostic := stages.Diagnostic{Key: "phenotypes", Token: strconv.Itoa(number)}
			if other, duplicate := phenotypeByNumber[number]; duplicate {
				diagnostic.Message = fmt.Sprintf("trajectory %d is listed under %q and again under %q", number, other, phenotype.Name)
				c.Report(diagnostic)
			} else if number < 1 {
				diagnostic.Message = fmt.Sprintf("phenotype %q lists trajectory %d, but they are numbered from 1", phenotype.Name, number)
				c.Report(diagnostic)
			}
			phenotypeByNumber[number] = phenotype.Name
		}
	}
}

// applyPhenotypeList groups count trajectories by a list that passed [checkPhenotypeList].
// The list must cover every trajectory, which detects most lists written for another tree.
func applyPhenotypeList(listed stages.Ordered[[]int], count int) (phenotype []int32, names []string, _ error) {
	const hint = "run the step without phenotypes to see its trajectories"
	phenotype = slices.Repeat([]int32{-1}, count)
	for p, entry := range listed {
		names = append(names, entry.Name)
		for _, number := range entry.Value {
			if number > count {
				return nil, nil, stages.FitErrorf("phenotype %q lists trajectory %v, but the tree has only %v; %s", entry.Name, float64(number), float64(count), hint)
			}
			phenotype[number-1] = int32(p)
		}
	}
	if unlisted := slices.DeleteFunc(geometry.MakeIndexRange[int32](count), func(i int32) bool { return phenotype[i] >= 0 }); len(unlisted) > 0 {
		return nil, nil, stages.FitErrorf("phenotypes must list all %v trajectories, and omits %s; %s", float64(count), geometry.FormatOneBased(unlisted, ", "), hint)
	}
	return phenotype, names, nil
}
