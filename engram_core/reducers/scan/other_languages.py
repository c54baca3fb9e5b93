"""Reads the manifests of languages whose tool has its checks built in."""

import posixpath
from xml.etree import ElementTree

from engram_core.reducers.scan.manifest import Findings, Manifest, names_at, text_at, value_at


def cargo_toml(manifest: Manifest) -> Findings:
    data = manifest.toml()
    is_workspace = value_at(data, "workspace") is not None
    found = Findings(
        tools=["Cargo workspace" if is_workspace else "Cargo"],
        libraries=names_at(data, "dependencies") + names_at(data, "workspace", "dependencies"),
        checks=["cargo test --workspace" if is_workspace else "cargo test"],
        description=text_at(data, "package", "description"),
    )
    lints = names_at(data, "lints") + names_at(data, "workspace", "lints")
    if "clippy" in lints or manifest.has_beside("clippy.toml") or manifest.has_beside(".clippy.toml"):
        found.checks.append("cargo clippy")
    return found


def go_mod(manifest: Manifest) -> Findings:
    direct = manifest.find_all(r"^(?:require |[ \t]+)([\w.-]+/\S+) v\S+[ \t]*$")
    found = Findings(
        tools=[f"Go {version}" for version in manifest.find_all(r"^go (\S+)")],
        libraries=[module.removeprefix("github.com/") for module in direct],
        checks=["go test ./...", "go vet ./..."],
    )
    if any(manifest.has_at_or_above(f".golangci.{ending}") for ending in ("yml", "yaml", "toml")):
        found.checks.append("golangci-lint run")
    return found


def gemfile(manifest: Manifest) -> Findings:
    gems = manifest.find_all(r"""^[ \t]*gem[ (]["']([\w.-]+)""")
    found = Findings(tools=["Bundler"], libraries=gems)
    if manifest.has_beside(".rspec") or {"rspec", "rspec-rails"}.intersection(gems):
        found.checks.append("bundle exec rspec")
    elif manifest.has_beside("test/test_helper.rb"):
        found.checks.append("bin/rails test" if "rails" in gems else "bundle exec rake test")
    if manifest.has_beside(".rubocop.yml"):
        found.checks.append("bundle exec rubocop")
    return found


def composer_json(manifest: Manifest) -> Findings:
    data = manifest.json()
    found = Findings(
        tools=["Composer"],
        libraries=[name for name in names_at(data, "require") if "/" in name],
        description=text_at(data, "description"),
    )
    found.add_tasks("composer run", names_at(data, "scripts"))
    if not found.checks and "phpunit/phpunit" in names_at(data, "require-dev"):
        found.checks.append("vendor/bin/phpunit")
    return found


def pom_xml(manifest: Manifest) -> Findings:
    artifacts = _xml(manifest).iterfind("{*}dependencies/{*}dependency/{*}artifactId")
    maven = "./mvnw" if manifest.has_beside("mvnw") else "mvn"
    return Findings(["Maven"], [each.text or "" for each in artifacts], checks=[f"{maven} verify"])


def gradle(manifest: Manifest) -> Findings:
    artifacts = manifest.find_all(r"""^[ \t]*(?:implementation|api)[ (]+["'][\w.-]+:([\w.-]+)""")
    command = "./gradlew" if manifest.has_beside("gradlew") else "gradle"
    return Findings(["Gradle"], artifacts, checks=[f"{command} check"])


def dotnet_project(manifest: Manifest) -> Findings:
    project = _xml(manifest)
    frameworks = [each.text or "" for each in project.iterfind(".//{*}TargetFramework")]
    packages = [each.get("Include", "") for each in project.iterfind(".//{*}PackageReference")]
    is_tests = "Microsoft.NET.Test.Sdk" in packages
    return Findings([".NET", *frameworks], packages, checks=["dotnet test" if is_tests else "dotnet build"])


def mix_exs(manifest: Manifest) -> Findings:
    libraries = manifest.find_all(r"\{:(\w+), +\"[~>=\d]")
    found = Findings(["Mix"], libraries, checks=["mix test"])
    if "credo" in libraries:
        found.checks.append("mix credo")
    return found


def pubspec_yaml(manifest: Manifest) -> Findings:
    data = manifest.yaml()
    libraries = names_at(data, "dependencies")
    tool = "flutter" if "flutter" in libraries else "dart"
    checks = [f"{tool} test", f"{tool} analyze"]
    return Findings(["pub"], libraries, checks, description=text_at(data, "description"))


def package_swift(manifest: Manifest) -> Findings:
    addresses = manifest.find_all(r'\.package\(url: *"([^"\n]+)"')
    libraries = [posixpath.basename(address).removesuffix(".git") for address in addresses]
    return Findings(
        ["SwiftPM"], libraries, ["swift test" if ".testTarget" in manifest.text else "swift build"]
    )


def cmake_lists(manifest: Manifest) -> Findings:
    if not manifest.find_all(r"(?i)^[ \t]*project ?\("):  # it only continues the one above it
        return Findings()
    found = Findings(["CMake"], manifest.find_all(r"(?i)^[ \t]*find_package ?\( *(\w+)"))
    if manifest.find_all(r"(?i)^[ \t]*(enable_testing ?\(|include ?\( *CTest)"):
        found.checks.append("ctest")
    return found


def _xml(manifest: Manifest) -> ElementTree.Element:
    return ElementTree.fromstring(manifest.text.lstrip())
