! Regions, counters and pauses for trace-run, in Fortran.
!
! Compiled modules differ between compilers, so this one comes as source. Put the line
!     include 'trace_run.f90'
! at the top of one of the program's files, or compile it with the others. Then "use trace_run".
! There is nothing to link. In a program that is not being traced, these routines do nothing.
module trace_run
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: trace_run_begin, trace_run_end, trace_run_counter, trace_run_pause, trace_run_resume

  interface trace_run_counter
    module procedure count_double, count_float, count_int, count_int64
  end interface

  ! As in trace_run.h.
  integer(c_int), parameter :: question = int(z'74726331', c_int)
  integer, parameter :: end_entry = 2, counter_entry = 3, pause_entry = 4, resume_entry = 5, &
                        begin_entry = 6
  type(c_funptr), save :: api(6) = c_null_funptr
  integer(c_size_t), parameter :: api_bytes = 6 * bit_size(0_c_intptr_t) / 8
  logical, save, volatile :: has_asked = .false.

  interface
    function confstr(name, answer, room) bind(c)
      import :: c_int, c_funptr, c_size_t
      integer(c_int), value :: name
      type(c_funptr) :: answer(*)
      integer(c_size_t), value :: room
      integer(c_size_t) :: confstr
    end function
  end interface

  abstract interface
    subroutine begin_function(binding, name, size) bind(c)
      import :: c_funptr, c_char, c_size_t
      type(c_funptr), value :: binding
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: size
    end subroutine
    subroutine end_function(name, size) bind(c)
      import :: c_char, c_size_t
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: size
    end subroutine
    subroutine counter_function(name, size, number) bind(c)
      import :: c_char, c_size_t, c_double
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: size
      real(c_double), value :: number
    end subroutine
    subroutine switch_function() bind(c)
    end subroutine
    subroutine named_routine(name)
      character(len=*), intent(in) :: name
    end subroutine
  end interface

  ! Before Fortran 2018, c_funloc takes only what C could call.
  type routine_address
    procedure(named_routine), pointer, nopass :: routine
  end type

contains

  recursive logical function is_traced()
    if (.not. has_asked) then
      if (confstr(question, api, api_bytes) < api_bytes) api = c_null_funptr
      has_asked = .true.
    end if
    is_traced = c_associated(api(1))
  end function

  ! Begins a region on this thread. Blanks at the end of a name do not count.
  recursive subroutine trace_run_begin(name)
    character(len=*), intent(in) :: name
    procedure(begin_function), pointer :: tracer
    type(routine_address) :: self
    if (.not. is_traced()) return
    call c_f_procpointer(api(begin_entry), tracer)
    self%routine => trace_run_begin
    call tracer(transfer(self, c_null_funptr), name, len_trim(name, c_size_t))
  end subroutine

  ! Ends this thread's innermost region of that name.
  recursive subroutine trace_run_end(name)
    character(len=*), intent(in) :: name
    procedure(end_function), pointer :: tracer
    if (.not. is_traced()) return
    call c_f_procpointer(api(end_entry), tracer)
    call tracer(name, len_trim(name, c_size_t))
  end subroutine

  recursive subroutine count_double(name, number)
    character(len=*), intent(in) :: name
    real(c_double), intent(in) :: number
    procedure(counter_function), pointer :: tracer
    if (.not. is_traced()) return
    call c_f_procpointer(api(counter_entry), tracer)
    call tracer(name, len_trim(name, c_size_t), number)
  end subroutine

  recursive subroutine count_float(name, number)
    character(len=*), intent(in) :: name
    real(c_float), intent(in) :: number
    call count_double(name, real(number, c_double))
  end subroutine

  recursive subroutine count_int(name, number)
    character(len=*), intent(in) :: name
    integer(c_int), intent(in) :: number
    call count_double(name, real(number, c_double))
  end subroutine

  recursive subroutine count_int64(name, number)
    character(len=*), intent(in) :: name
    integer(c_int64_t), intent(in) :: number
    call count_double(name, real(number, c_double))
  end subroutine

  ! These two hold for all threads of the process, and do not nest.
  recursive subroutine trace_run_pause()
    call switch(pause_entry)
  end subroutine

  recursive subroutine trace_run_resume()
    call switch(resume_entry)
  end subroutine

  recursive subroutine switch(entry)
    integer, intent(in) :: entry
    procedure(switch_function), pointer :: tracer
    if (.not. is_traced()) return
    call c_f_procpointer(api(entry), tracer)
    call tracer()
  end subroutine

end module trace_run
