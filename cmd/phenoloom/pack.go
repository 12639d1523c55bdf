package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/phenoloom/phenoloom/engine"
)

type packFlags struct {
	studyFlags
	engine.PackOptions
	out, date string
}

func (a *app) newPackCommand() *cobra.Command {
	var f packFlags
	cmd := &cobra.Command{
		Use:   "pack STUDY",
		Short: "Write an archive to publish next to a paper",
		Long: `Pack writes a Workflow Run RO-Crate: a zip file with the study, its pipelines and scripts, its lock, the
report, and the report's masked tables and figures. Data goes in only on request. The study must have run.`,
		Args: requireArgCount(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.pack(cmd, args[0], &f) },
	}
	f.registerConsent(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.options.Cache, "cache", "", "the cache `directory` (default .phenoloom next to the study)")
	flags.StringVar(&f.out, "out", "", "the archive's `file` (default study.crate.zip next to study.yaml)")
	flags.BoolVar(&f.Data, "with-data", false, "add every file that the study reads, patient rows and all")
	flags.StringArrayVar(&f.Include, "include", nil, "add one `file` as it is, such as a code list; may be repeated")
	flags.BoolVar(&f.Verbatim, "verbatim", false, "pack the study even if its text contains ids or rare values")
	flags.StringVar(&f.License, "license", "", "the archive's licence, as an `address` or a name")
	flags.StringVar(&f.date, "date", "", "the `day` of publication, such as 2024-02-29 (default today)")
	return cmd
}

func (a *app) pack(cmd *cobra.Command, study string, f *packFlags) error {
	date, err := time.Parse(time.DateOnly, cmp.Or(f.date, time.Now().UTC().Format(time.DateOnly)))
	if err != nil || date.Year() < 1980 || date.Year() > 2100 { // what a zip file can hold
		return fmt.Errorf("--date must be a day from 1980 to 2100, such as 2024-02-29, not %q", f.date)
	}
	f.Date = date
	out, err := engine.ResolveArchivePath(study, f.out)
	if err != nil {
		return fmt.Errorf("%w; name another file with --out", err)
	}
	result, err := a.dryRun(cmd, study, &f.studyFlags)
	if err != nil {
		return err
	}
	files, omitted, err := result.Pack(cmd.Context(), out, f.PackOptions)
	if errors.Is(err, engine.ErrDisclosure) {
		err = fmt.Errorf("%w\nMove them to a data file, which a join with how: anti can exclude; or, if they may be published, add --verbatim", err)
	}
	if err := errors.Join(err, result.Close()); err != nil {
		return &exitError{exitFailed, err}
	}
	return a.printArchive(out, files, omitted)
}

type packJSON struct {
	Archive string              `json:"archive"`
	Files   map[string][]string `json:"files"`
	Omitted []string            `json:"absent,omitempty"`
}

func (a *app) printArchive(out string, files []engine.ArchiveFile, omitted []string) error {
	packed := packJSON{out, map[string][]string{}, omitted}
	var b strings.Builder
	for _, f := range files {
		if packed.Files[f.Role] = append(packed.Files[f.Role], f.Path); f.Role != "result" {
			fmt.Fprintf(&b, "%-9s %s\n", f.Role, f.Path)
		}
	}
	if a.json {
		return a.printJSON(packed)
	}
	fmt.Fprintf(&b, "%-9s results/ (%d masked files)\n", "results", len(packed.Files["result"]))
	for _, path := range omitted {
		fmt.Fprintf(&b, "%-9s %s\n", "omitted", path)
	}
	_, err := fmt.Fprint(a.stdout, sanitize(b.String()+"\nWrote "+out+"\n"))
	return err
}
