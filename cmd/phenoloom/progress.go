package main

import (
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/phenoloom/phenoloom/engine"
)

// A progressTracker counts the finished tasks of each step, and updates a display.
type progressTracker struct {
	display display
	steps   map[string]*stepProgress // by name
}

type display interface {
	// update is called when a step starts computing and whenever one of its tasks finishes.
	update(s *stepProgress)
	// printNotice prints a message from an executor. It may be called during an update.
	printNotice(message string)
	close()
}

type stepProgress struct {
	step         engine.Step
	statusCounts engine.StatusCounts
	finished     int
	startTime    time.Time // when its first task started computing; zero if none did
	lastLogTime  time.Time
	bar          *mpb.Bar
	text         atomic.Value // the label of its bar
}

func (s *stepProgress) isComplete() bool { return s.finished == s.step.TaskCount }

func (s *stepProgress) formatStatus() string { return s.statusCounts.Format(len(s.step.Axes) > 0) }

func (s *stepProgress) elapsed() time.Duration {
	return max(time.Since(s.startTime).Round(time.Millisecond), time.Millisecond)
}

func (a *app) newProgressTracker(steps []engine.Step) *progressTracker {
	p := &progressTracker{steps: map[string]*stepProgress{}}
	for _, step := range steps {
		p.steps[step.Name] = &stepProgress{step: step}
	}
	if file, ok := a.stderr.(*os.File); ok && !a.json && a.logLevel == zerolog.InfoLevel && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		p.display = newBarDisplay(file, steps)
	} else {
		p.display = &logDisplay{a.newLogger()}
	}
	return p
}

func (p *progressTracker) observe(e engine.Event) {
	s := p.steps[e.Step]
	switch {
	case s == nil, s.isComplete(): // a complete step is being recomputed, because its cache entry was corrupt
		return
	case !e.Started:
		s.statusCounts[e.Status]++
		s.finished++
	case s.startTime.IsZero():
		s.startTime = time.Now()
	default:
		return
	}
	p.display.update(s)
}

func (p *progressTracker) close() { p.display.close() }

// A logDisplay logs a line when a step starts and ends, and periodically in between.
type logDisplay struct{ log zerolog.Logger }

// newLogger returns a logger that writes to standard error, at the level and in the format that the flags set.
func (a *app) newLogger() zerolog.Logger {
	w := a.stderr
	if !a.json {
		w = zerolog.ConsoleWriter{Out: w, NoColor: true, TimeFormat: time.TimeOnly, FieldsOrder: []string{"step", "task"}}
	}
	return zerolog.New(zerolog.SyncWriter(w)).Level(a.logLevel).With().Timestamp().Logger()
}

func (d *logDisplay) update(s *stepProgress) {
	const interval = 10 * time.Second
	switch {
	case s.isComplete():
		event := d.log.Info()
		if s.statusCounts[engine.Failed] > 0 || s.statusCounts[engine.Unfit] == s.finished {
			event = d.log.Error()
		}
		if !s.startTime.IsZero() {
			event = event.Stringer("took", s.elapsed())
		}
		event.Str("step", s.step.Name).Msg(s.formatStatus())
	case s.startTime.IsZero():
	case s.lastLogTime.IsZero():
		s.lastLogTime = time.Now()
		d.log.Info().Str("step", s.step.Name).Int("points", s.step.TaskCount).Msg("running")
	case time.Since(s.lastLogTime) > interval:
		s.lastLogTime = time.Now()
		d.log.Info().Str("step", s.step.Name).Int("points", s.step.TaskCount).Int("finished", s.finished).Msg("running")
	}
}

func (d *logDisplay) printNotice(message string) { d.log.Info().Msg(sanitize(message)) }

func (*logDisplay) close() {}

// A barDisplay draws a bar for each running step, and keeps a line for each finished one.
type barDisplay struct {
	bars  *mpb.Progress
	all   []*mpb.Bar
	width int // of the longest name
}

func newBarDisplay(terminal *os.File, steps []engine.Step) *barDisplay {
	d := &barDisplay{bars: mpb.New(mpb.WithOutput(terminal), mpb.WithWidth(30), mpb.PopCompletedMode(), mpb.WithRefreshRate(100*time.Millisecond))}
	for _, step := range steps {
		d.width = max(d.width, len(step.Name))
	}
	return d
}

func (d *barDisplay) update(s *stepProgress) {
	switch {
	case s.isComplete() && !s.startTime.IsZero():
		s.text.Store(s.formatStatus() + " in " + s.elapsed().String())
	case s.finished == 0:
		s.text.Store("running")
	case !s.isComplete():
		s.text.Store(fmt.Sprintf("%d of %d", s.finished, s.step.TaskCount))
	default:
		s.text.Store(s.formatStatus())
	}
	if s.bar == nil {
		s.bar = d.bars.New(int64(s.step.TaskCount), mpb.BarStyle().Lbound("").Filler("━").Tip("╸").Padding("·").Rbound(""),
			mpb.PrependDecorators(decor.Name(s.step.Name, decor.WC{W: d.width, C: decor.DindentRight})),
			mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return s.text.Load().(string) })))
		d.all = append(d.all, s.bar)
	}
	s.bar.SetCurrent(int64(s.finished))
}

func (d *barDisplay) printNotice(message string) { fmt.Fprintln(d.bars, sanitize(message)) }

func (d *barDisplay) close() {
	for _, bar := range d.all {
		bar.Abort(false) // does nothing to a complete bar
	}
	d.bars.Wait()
}
