# Sourced before `hook` after a command in Copilot CLI, whose hooks are told of failed and passed ones alike.
# It exits unless the command may have failed, so that no Python starts.

payload=$(cat)
case $payload in
*'with exit code '[1-9-]*) ;;
*) exit 0 ;;
esac
exec <<END_OF_PAYLOAD
$payload
END_OF_PAYLOAD
unset payload
