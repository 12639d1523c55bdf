package script

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/phenoloom/phenoloom/internal/database"
	"github.com/phenoloom/phenoloom/stages"
)

// logName is the file that receives stdout and stderr. With a pipe, Wait would block until all child processes exit.
const logName = "phenoloom.log"

// defaultEnvironment limits a script to the one core allocated to its task. The user's environment overrides it.
var defaultEnvironment = []string{"OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1", "MKL_NUM_THREADS=1"}

// runProcess runs the script in dir, and returns the tail of its output.
func (s *Script) runProcess(env *stages.Env, dir string) (output string, err error) {
	log, err := os.Create(filepath.Join(dir, logName))
	if err != nil {
		return "", err
	}
	defer log.Close()
	command := s.resolveCommand()
	program, err := exec.LookPath(command[0])
	if err == nil {
		program, err = filepath.Abs(program)
	}
	if err != nil {
		return "", fmt.Errorf("cannot find the program %s; install it and add it to PATH, or set command to another program", command[0])
	}
	cmd := exec.CommandContext(env.Workers.Context(), program, slices.Concat(command[1:], []string{"./" + getBaseName(s.Path)})...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, log, log
	cmd.Env = slices.Concat(defaultEnvironment, slices.DeleteFunc(cmd.Environ(), database.IsConnectionVariable), []string{
		fmt.Sprint("PHENOLOOM_SEED=", env.Seed%math.MaxInt32), "PYTHONHASHSEED=0", "PYTHONUTF8=1", "PYTHONUNBUFFERED=1",
	})
	err = runWithChildren(cmd)
	if exitErr, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s failed with %w", s.Path.Path, exitErr)
	}
	output, readErr := readTail(log)
	if absoluteDir, err := filepath.Abs(dir); err == nil { // the directory name is random, and would prevent deduplication of messages
		output = strings.NewReplacer(absoluteDir+string(filepath.Separator), "", "."+string(filepath.Separator)+getBaseName(s.Path), getBaseName(s.Path)).Replace(output)
	}
	return output, cmp.Or(env.Workers.Err(), err, readErr)
}

// readTail returns the last bytes of file as valid UTF-8.
func readTail(file *os.File) (string, error) {
	const maxTailBytes = 8 << 10
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	skipped := max(0, info.Size()-maxTailBytes)
	end, err := io.ReadAll(io.NewSectionReader(file, skipped, maxTailBytes))
	text := strings.TrimRight(strings.ToValidUTF8(strings.ReplaceAll(string(end), "\r\n", "\n"), "?"), " \n")
	if skipped > 0 {
		text = fmt.Sprintf("(%d earlier bytes omitted)\n%s", skipped, text)
	}
	return text, err
}
