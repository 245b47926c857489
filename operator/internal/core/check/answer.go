package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

const (
	// Recent is how long an answer counts towards a probe that is often wrong.
	Recent = time.Minute
	// oftenTries is how many tries must have gone wrong for that, however many questions each had.
	oftenTries = 5
	// confirmations is how many right answers in a row it takes to pass after one that was not.
	confirmations = 5
)

// Outcome is what came of asking once.
type Outcome int

const (
	// Pending has no answer yet.
	Pending Outcome = iota
	// Right means that every answer was as wanted.
	Right
	// Silent means that there was no response. That counts against the addon only if the probe has passed before, since the operator
	// may have no route to pods.
	Silent
	// NoPods means that the Service has no ready pod.
	NoPods
	// CannotAsk means that the check could not be run, which says nothing about the addon.
	CannotAsk
	// Wrong means that the addon gave another answer than was wanted.
	Wrong
)

// Answer is the latest outcome of a probe that is run repeatedly.
type Answer struct {
	Outcome Outcome
	// Detail says what was asked of whom, and what came back. It has nothing from an answer's body.
	Detail string
	// Asked counts the questions of a try that had several, and Missed those that got no right answer.
	Asked, Missed int
	// Running is set for a Job or a test that has been seen not to have ended, and for a probe pod that has not started.
	Running bool
	// For the cluster's checks, OnCanaryNode is set if the answer is about that node, and AfterNodeLoss if a lost node may explain it.
	OnCanaryNode, AfterNodeLoss bool
	// Since is when the wait for a verdict began: at the first request, when the answers stopped being right, or at the first wrong
	// one. At is when this answer came.
	Since, At time.Time

	// wrong is set if there has been a wrong answer since the last right one.
	wrong bool
	// recent has the latest tries, oldest first. lastMiss describes the latest that was wrong or silent, however old.
	recent      []try
	lastMiss    string
	rightInARow int
}

type try struct {
	at            time.Time
	asked, missed int
}

// After returns the answer with its times and its history filled in, given the last answer and the time at which this one came.
func (a Answer) After(last Answer, at time.Time) Answer {
	a.At = at
	a.Since = last.Since
	a.wrong = a.Outcome == Wrong
	if a.Outcome != Right {
		a.wrong = a.wrong || last.wrong
	}
	turnedWrong := a.wrong && !last.wrong
	if (a.Outcome == Pending) != (last.Outcome == Pending) || last.Outcome == Right || turnedWrong {
		a.Since = at
	}

	a.recent = slices.DeleteFunc(slices.Clone(last.recent), func(t try) bool { return at.Sub(t.at) >= Recent })
	a.lastMiss = last.lastMiss
	switch a.Outcome {
	case Right:
		a.recent = append(a.recent, try{at: at, asked: max(a.Asked, 1)})
		a.rightInARow = last.rightInARow + 1
	case Wrong, Silent:
		a.recent = append(a.recent, try{at: at, asked: max(a.Asked, 1), missed: max(a.Missed, 1)})
		a.lastMiss = cmp.Or(a.Detail, "there was no right answer")
	}
	return a
}

// Alone returns the answer without the ones before it, for a time when those may be wrong through no fault of the addon's.
func (a Answer) Alone() Answer {
	a.recent = nil
	return a
}

// InDoubt reports whether more answers are needed soon, to tell a stray wrong one from a probe that is often wrong.
func (a Answer) InDoubt() bool {
	unconfirmed := a.Outcome == Right && a.lastMiss != "" && a.rightInARow < confirmations
	return unconfirmed || a.isOftenWrong()
}

// isOftenWrong reports whether over a tenth of the recent answers were not right. One unbroken spell does not count: that is judged by
// how long it lasts, and is over when it ends.
func (a Answer) isOftenWrong() bool {
	var badTries, spells int
	for i, t := range a.recent {
		if t.missed == 0 {
			continue
		}
		badTries++
		if i == 0 || a.recent[i-1].missed == 0 {
			spells++
		}
	}
	asked, missed := a.tally()
	return spells > 1 && badTries >= oftenTries && 10*missed > asked
}

func (a Answer) tally() (asked, missed int) {
	for _, t := range a.recent {
		asked += t.asked
		missed += t.missed
	}
	return asked, missed
}

// describe says what is wrong with the answers.
func (a Answer) describe() string {
	if a.isOftenWrong() {
		asked, missed := a.tally()
		return fmt.Sprintf("%d of the last %d answers were wrong or missing, as when %s", missed, asked, a.lastMiss)
	}
	return a.Detail
}
