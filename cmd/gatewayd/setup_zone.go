package main

import (
	"cmp"
	"fmt"

	"gatewayd/internal/assistant"
)

const zoneAdvice = "name one such as Asia/Shanghai, Europe/London or UTC"

// checkZoneFlag replaces the value of --time-zone with the zone's IANA name.
func (w *wizard) checkZoneFlag() error {
	if w.draft.timeZone == "" {
		return nil
	}
	name, found := assistant.FindZone(w.draft.timeZone)
	if !found {
		return usageError{fmt.Errorf("--time-zone: %q is not a time zone; %s", w.draft.timeZone, zoneAdvice)}
	}
	w.draft.timeZone = name
	return nil
}

// chooseZone asks for the time zone if no flag gave it. It asks only someone who has
// answered another question, so that a script whose flags answer those never waits here.
func (w *wizard) chooseZone() error {
	if w.prompt == nil || !w.prompt.answered {
		return nil
	}
	system := assistant.SystemZone()
	for w.draft.timeZone == "" {
		answer, err := w.prompt.line(fmt.Sprintf("Time zone of the people who will use the bot, such as Asia/Shanghai [%s]", system))
		if err != nil {
			return err
		}
		name, found := assistant.FindZone(cmp.Or(answer, system))
		if !found {
			w.printLine("That is not a time zone; %s.", zoneAdvice)
		}
		w.draft.timeZone = name
	}
	return nil
}
