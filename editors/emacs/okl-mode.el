;;; okl-mode.el --- Major mode for OKL kernels  -*- lexical-binding: t -*-

;; Version: 0.1.0
;; Package-Requires: ((emacs "27.1"))
;; Keywords: languages, c

;;; Commentary:

;; Highlights and indents OKL, and shows the messages of `okl check'
;; through Flymake and `compile'.  See docs/commands.md in libokl.

;;; Code:

(require 'cc-mode)
(require 'compile)
(require 'flymake)
(require 'seq)

(defvar c-syntactic-context)

(defgroup okl nil
  "Editing OKL kernels."
  :group 'c)

(defcustom okl-program "okl"
  "The okl command."
  :type 'string
  :risky t)

(defun okl--safe-arguments-p (arguments)
  "Whether ARGUMENTS only name defines, folders of headers and modes."
  (and (listp arguments)
       (seq-every-p (lambda (argument)
                      (and (stringp argument) (string-match-p "\\`-[DIm]." argument)))
                    arguments)))

(defcustom okl-check-arguments nil
  "Options for `okl check', such as (\"-DN=8\" \"-Iinclude\")."
  :type '(repeat string)
  :safe #'okl--safe-arguments-p)

;;;; Highlighting

(defconst okl-attributes
  '("atomic" "barrier" "broadcast" "cosize" "dim" "dimOrder" "exclusive" "exclusive_scan"
    "globalPtr" "inclusive_scan" "inner" "kernel" "max_inner_dims" "nobarrier" "outer"
    "accumulator" "elements" "mma"
    "reduce" "restrict" "shared" "shuffle" "simd_length" "size" "specialize" "tile"
    "layout" "tile_count")
  "The names that may follow an @.")

(defface okl-attribute '((t :inherit font-lock-builtin-face))
  "The face of attributes, such as @outer.")

(defun okl--match-attribute (limit)
  "Find the next attribute before LIMIT that is not in a comment or string."
  (let (found)
    (while (and (setq found (re-search-forward "@[ \t]*\\([[:alpha:]_][[:alnum:]_]*\\)" limit t))
                (save-match-data (nth 8 (syntax-ppss)))))
    found))

(defconst okl-font-lock-keywords
  '((okl--match-attribute
     0 (if (member (match-string 1) okl-attributes) 'okl-attribute 'font-lock-warning-face) t)
    ("\\_<\\(?:\\(?:u?\\(?:char\\|short\\|int\\|long\\)\\|float\\|double\\)[234]\\|u\\(?:char\\|short\\|int\\|long\\)\\|_Complex\\|_Float16\\|__bf16\\)\\_>"
     . font-lock-type-face))
  "What OKL adds to the highlighting of C++.")

;;;; Indentation

(defun okl--attributes-above ()
  "If only attributes stand on the previous line of code, return its indentation."
  (save-excursion
    (beginning-of-line)
    (c-backward-syntactic-ws)
    (let ((end (point)))
      (back-to-indentation)
      (while (looking-at "@[ \t]*[[:alnum:]_]+[ \t]*")
        (goto-char (match-end 0))
        (when (eq (char-after) ?\()
          (goto-char (or (c-go-list-forward nil end) (point)))
          (skip-chars-forward " \t")))
      (and (>= (point) end)
           (progn (back-to-indentation) (eq (char-after) ?@))
           (current-column)))))

(defun okl--align-with-attributes ()
  "Put a statement right below its attributes, which it does not continue."
  (let ((column (and (seq-intersection (mapcar #'car c-syntactic-context)
                                       '(statement-cont topmost-intro-cont func-decl-cont))
                     (okl--attributes-above))))
    (when column
      (c-shift-line-indentation (- column (current-indentation))))))

;;;; Checking

(defvar-local okl--check-process nil)

(defun okl--diagnostic (source name message)
  "Make a diagnostic of MESSAGE in the buffer SOURCE, called NAME.
One from a header goes to the line that leads there."
  (let-alist message
    (let* ((place (seq-find (lambda (entry)
                              (and (equal (alist-get 'file entry) name) (alist-get 'line entry)))
                            (cons message .notes)))
           (region (flymake-diag-region source (alist-get 'line place 1) (alist-get 'column place))))
      (flymake-make-diagnostic
       source (car region) (cdr region)
       (if (equal .severity "error") :error :warning)
       (if (and .line (not (eq place message))) (format "%s:%d: %s" .file .line .message) .message)))))

(defun okl--report (process source name report)
  "Call REPORT with what PROCESS found in the buffer SOURCE, called NAME."
  (with-current-buffer (process-buffer process)
    (goto-char (point-min))
    (if (looking-at "\\[")
        (funcall report (mapcar (lambda (message) (okl--diagnostic source name message))
                                (json-parse-buffer :object-type 'alist :array-type 'list)))
      (funcall report :panic :explanation (buffer-string)))))

(defun okl-flymake (report &rest _)
  "Check the buffer as it is now, saved or not, and call REPORT with the result."
  (when (process-live-p okl--check-process)
    (delete-process okl--check-process))
  (let* ((source (current-buffer))
         (name (or buffer-file-name (buffer-name)))
         (process
          (make-process
           :name "okl check" :noquery t :connection-type 'pipe :coding 'utf-8-unix
           :buffer (generate-new-buffer " *okl check*")
           :command `(,okl-program "check" "--format=json" "--stdin-name" ,name ,@okl-check-arguments "-")
           :sentinel (lambda (process _event)
                       (unless (process-live-p process)
                         (unwind-protect
                             (when (and (eq (process-status process) 'exit)
                                        (buffer-live-p source)
                                        (eq process (buffer-local-value 'okl--check-process source)))
                               (okl--report process source name report))
                           (kill-buffer (process-buffer process))))))))
    (setq okl--check-process process)
    (save-restriction
      (widen)
      (process-send-region process (point-min) (point-max)))
    (process-send-eof process)))

(defun okl--set-compile-command ()
  "Have `compile' check this file, unless the file or its folder sets a command."
  (when (and buffer-file-name (not (local-variable-p 'compile-command)))
    (setq-local compile-command
                (mapconcat #'shell-quote-argument
                           `(,okl-program "check" ,@okl-check-arguments "--"
                                          ,(file-name-nondirectory buffer-file-name))
                           " "))))

;;;###autoload
(define-derived-mode okl-mode c++-mode "OKL"
  "Major mode for OKL kernels.  Turn on `flymake-mode' to check them as you type."
  (font-lock-add-keywords nil okl-font-lock-keywords 'append)
  (add-hook 'c-special-indent-hook #'okl--align-with-attributes nil t)
  (setq-local flymake-diagnostic-functions '(okl-flymake))
  (setq-local compilation-error-screen-columns nil)
  (add-hook 'hack-local-variables-hook #'okl--set-compile-command nil t))

;;;###autoload
(add-to-list 'auto-mode-alist '("\\.okl\\'" . okl-mode))

(provide 'okl-mode)

;;; okl-mode.el ends here
