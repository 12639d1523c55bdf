package main

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/phenoloom/phenoloom/stages/data"
)

// runProgram writes the columns to data.csv and the script to a file named scriptName in a temporary directory, and runs
// the command there. It returns the column cluster of the CSV file at outputPath as labels, and their number.
func runProgram(columns []*data.Column, scriptName, script, outputPath string, command ...string) (groupCount int, labels []int32, err error) {
	directory, err := os.MkdirTemp("", "validity")
	if err != nil {
		return 0, nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(directory)) }()
	var table bytes.Buffer
	err = errors.Join(data.WriteCSV(&table, columns), os.WriteFile(filepath.Join(directory, "data.csv"), table.Bytes(), 0o600),
		os.WriteFile(filepath.Join(directory, scriptName), []byte(script), 0o600))
	if err != nil {
		return 0, nil, err
	}
	process := exec.Command(command[0], command[1:]...)
	process.Dir = directory
	if output, err := process.CombinedOutput(); err != nil {
		return 0, nil, fmt.Errorf("%s: %w\n%s", command[0], err, output)
	}
	return readLabels(filepath.Join(directory, outputPath))
}

func readLabels(path string) (groupCount int, labels []int32, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return 0, nil, err
	}
	records, err := csv.NewReader(bytes.NewReader(content)).ReadAll()
	if err != nil {
		return 0, nil, err
	}
	if len(records) == 0 || !slices.Contains(records[0], "cluster") {
		return 0, nil, fmt.Errorf("%s has no column cluster", path)
	}
	index, codes := slices.Index(records[0], "cluster"), map[string]int32{"": -1}
	for _, record := range records[1:] {
		if _, ok := codes[record[index]]; !ok {
			codes[record[index]] = int32(len(codes) - 1)
		}
		labels = append(labels, codes[record[index]])
	}
	return len(codes) - 1, labels, nil
}
