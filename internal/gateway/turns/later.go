package turns

// A scheduleFunc arranges for fn to run in a goroutine of its own at some later time, as [context.AfterFunc] does.
type scheduleFunc func(fn func()) (stop func() bool)

// runLater schedules fn. wait keeps fn from starting or, if it has started, waits for it to return. It must be called once.
// A quick turn ends before its watcher and its preview have anything to do, and so never pays for their goroutines.
func runLater(schedule scheduleFunc, fn func()) (wait func()) {
	done := make(chan struct{})
	stop := schedule(func() {
		defer close(done)
		fn()
	})
	return func() {
		if !stop() {
			<-done
		}
	}
}
