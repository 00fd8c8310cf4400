include 'trace_run.f90'

program marked
  use trace_run
  character(len=20) :: padded = 'inner'
  call trace_run_begin('outer')
  call trace_run_begin(padded)  ! the place
  call trace_run_counter('level', 2)
  call trace_run_end('inner')
  call trace_run_pause()
  call trace_run_counter('level', 3.0)
  call trace_run_resume()
  call trace_run_end('outer')
end program
