package eventlog

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"ballast.sh/ballast/store/eventlog/internal/journal"
)

// view reads a file, and reports any damage to the writer. The check at startup does not read all of a large file.
func (l *Log) view(ctx context.Context, file *journal.File, read func(journal.View) error) error {
	err := file.ViewAll(ctx, read)
	if errors.Is(err, journal.ErrDamaged) {
		l.reportDamage(file, err)
	}
	return err
}

// reportDamage has the writer replace a file in which damage was met.
func (l *Log) reportDamage(file *journal.File, damage error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file == file && l.damage == nil {
		l.damage = damage
		wake(l.urgent)
	}
}

// knownDamage returns the damage that a reader has found, or an error if the file has shrunk.
func (l *Log) knownDamage(size int64) error {
	l.mu.RLock()
	defer l.mu.RUnlock()
	if size < l.bytes {
		return fmt.Errorf("%w: it shrank from %d to %d bytes", journal.ErrDamaged, l.bytes, size)
	}
	return l.damage
}

// setAside renames a damaged file. It never takes the name of an earlier one.
func (w *writer) setAside(damage error) error {
	stem := w.path + ".damaged-" + w.now().Format("20060102T150405Z")
	aside := stem
	for n := 2; exists(aside); n++ {
		aside = fmt.Sprintf("%s-%d", stem, n)
	}
	if err := os.Rename(w.path, aside); err != nil {
		return fmt.Errorf("%w, and cannot be set aside: %w", damage, err)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	message := "The log was damaged, and is set aside as " + filepath.Base(aside) + "."
	w.deferredGap = &gap{lost: true, message: message, cause: damage.Error()}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
